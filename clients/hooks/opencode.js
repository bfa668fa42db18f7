// Written by `loregraph init --agent opencode`, which replaces any change to it.
// It tells `loregraph hook` what happens in a session, and adds the answer for the model to read.
import { execFile } from "node:child_process"

const COMMAND = ["loregraph"]
const TOOLS = ["bash", "edit", "multiedit", "write", "apply_patch"]

export const Loregraph = async ({ directory }) => {
  // Any failure, such as there being no loregraph, is silence.
  const ask = (hook, session_id, told) =>
    new Promise((resolve) => {
      const [program, ...words] = [...COMMAND, "hook", hook]
      const options = { cwd: directory, timeout: 10_000 }
      const { stdin } = execFile(program, words, options, (_, said) => resolve(said))
      stdin.on("error", () => {}).end(JSON.stringify({ session_id, cwd: directory, ...told }))
    })
      .then((said) => JSON.parse(said).hookSpecificOutput.additionalContext)
      .catch(() => "")

  // OpenCode takes no words at these moments, so the brief comes with the next prompt or tool.
  const moments = { "session.created": "startup", "session.compacted": "compact" }
  const owed = new Map()
  const recall = async (session, told) => {
    const source = owed.get(session)
    owed.delete(session)
    const brief = source && (await ask("brief", session, { source }))
    return [brief, told && (await ask("recall", session, told))].filter(Boolean).join("\n\n")
  }

  return {
    event: async ({ event: { type, properties } }) => {
      if (type in moments) owed.set(properties.sessionID ?? properties.info?.id, moments[type])
    },
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const prompt = typed.map((part) => part.text).join("\n")
      const text = await recall(sessionID, { hook_event_name: "UserPromptSubmit", prompt })
      if (!text || !parts.length) return
      const id = `${parts.at(-1).id}l`
      parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    },
    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (typeof result?.output !== "string") return
      const told = TOOLS.includes(tool) && {
        hook_event_name: "AfterTool",
        tool_name: tool,
        tool_input: args,
        tool_response: { output: result.output, exitCode: result.metadata?.exit },
      }
      const text = await recall(sessionID, told)
      if (text) result.output += `\n\n<hook_context>${text}</hook_context>`
    },
  }
}
