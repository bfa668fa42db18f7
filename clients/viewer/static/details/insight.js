// An insight document. It may be a teammate's, so it gets no HTML and loads no image.
import { MarkdownIt } from "../libraries.min.js";
import { useQuery } from "../lib/api.js";
import { html } from "../lib/format.js";

const markdown = new MarkdownIt({ html: false }).disable("image");
markdown.validateLink = (url) => /^https?:\/\//i.test(url) || !/^[^/]*:/.test(url);
markdown.renderer.rules.link_open = (tokens, n, options, _, renderer) => {
  const url = tokens[n].attrGet("href");
  if (/^https?:/i.test(url))
    tokens[n].attrs.push(["target", "_blank"], ["rel", "noopener noreferrer"]);
  else tokens[n].attrSet("href", `#node=file:${url.replace(/^(\.*\/)+|#.*/g, "")}`);
  return renderer.renderToken(tokens, n, options);
};

export function Insight({ name, text }) {
  const images = useQuery("diagrams", { name }).data?.images ?? [];
  return text.split(/^```plantuml\n([^]*?)\n```$/m).map((part, n) => {
    if (n % 2 === 0)
      return html`<div class="markdown" dangerouslySetInnerHTML=${{ __html: markdown.render(part) }} />`;
    // In an img, an SVG runs no script and fetches nothing.
    const image = images[(n - 1) / 2];
    if (image)
      return html`<img class="diagram" alt="Diagram" src="data:image/svg+xml,${encodeURIComponent(image)}" />`;
    return html`<details><summary>Diagram source (PlantUML has not drawn it)</summary><pre>${part}</pre></details>`;
  });
}
