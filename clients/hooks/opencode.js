// Written by `loregraph init --agent opencode`, which replaces any change to it.
// It tells `loregraph hook` what happens in a session, and adds the answer for the model to read.
import { execFile } from "node:child_process"

const COMMAND = ["loregraph"]
const EDITS = ["edit", "multiedit", "write", "apply_patch"]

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

  // OpenCode takes words only with a prompt or a tool's result, so others wait for the next.
  const waiting = new Map()
  const tell = (hook, session, told) => {
    const earlier = waiting.get(session) ?? Promise.resolve([])
    waiting.set(session, earlier.then(async (all) => [...all, await ask(hook, session, told)]))
  }
  const wordsFor = async (session) => {
    const all = waiting.get(session) ?? []
    waiting.delete(session)
    return (await all).filter(Boolean).join("\n\n")
  }

  return {
    event: async ({ event: { type, properties } }) => {
      const source = { "session.created": "startup", "session.compacted": "compact" }[type]
      if (source) tell("brief", properties.sessionID ?? properties.info?.id, { source })
    },
    "chat.message": async ({ sessionID }, { message, parts }) => {
      if (!parts.length) return
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const prompt = typed.map((part) => part.text).join("\n")
      tell("recall", sessionID, { hook_event_name: "UserPromptSubmit", prompt })
      const text = await wordsFor(sessionID)
      const place = { id: `${parts.at(-1).id}l`, sessionID, messageID: message.id }
      if (text) parts.push({ ...place, type: "text", text, synthetic: true })
    },
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      if (!EDITS.includes(tool)) return
      tell("recall", sessionID, { hook_event_name: "PreToolUse", tool_name: tool, tool_input: args })
      await waiting.get(sessionID)
    },
    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (typeof result?.output !== "string") return
      if (tool === "bash") {
        const tool_response = { output: result.output, exitCode: result.metadata?.exit }
        tell("recall", sessionID, { hook_event_name: "PostToolUse", tool_input: args, tool_response })
      }
      const text = await wordsFor(sessionID)
      if (text) result.output += `\n\n${text}`
    },
  }
}
