// An insight document. It may be a teammate's, so it gets no HTML and loads no image.
import { MarkdownIt } from "../libraries.min.js";
import { useQuery } from "../lib/api.js";
import { html } from "../lib/format.js";
import { href, target } from "../lib/route.js";
import { mentioned } from "../lib/mentions.js";

const markdown = new MarkdownIt({ html: false }).disable("image");
markdown.validateLink = (url) => /^https?:\/\//i.test(url) || !/^[^/]*:/.test(url);
markdown.renderer.rules.link_open = (tokens, n, options, _, renderer) => {
  const url = tokens[n].attrGet("href");
  if (/^https?:/i.test(url))
    tokens[n].attrs.push(["target", "_blank"], ["rel", "noopener noreferrer"]);
  else tokens[n].attrSet("href", href(target({ path: pathIn(url) })));
  return renderer.renderToken(tokens, n, options);
};
markdown.renderer.rules.code_inline = (tokens, n, _, entity) => {
  const { escapeHtml } = markdown.utils;
  const code = `<code>${escapeHtml(tokens[n].content)}</code>`;
  const to = tokens[n].level === 0 && mentioned(tokens[n].content, entity);
  return to ? `<a href="${escapeHtml(href(to))}">${code}</a>` : code;
};

function pathIn(url) {
  return markdown.normalizeLinkText(url).replace(/^(\.*\/)+|#.*/g, "");
}

export function Insight({ entity }) {
  const { name, about, evidence } = entity;
  const images = useQuery("diagrams", { name }).data?.images ?? [];
  return String(entity.fields.insight)
    .split(/^```plantuml\n([^]*?)\n```$/m)
    .map((part, n) => {
      if (n % 2 === 0)
        return html`<div class="markdown" dangerouslySetInnerHTML=${{ __html: markdown.render(part, { about, evidence }) }} />`;
      // In an img, an SVG runs no script and fetches nothing.
      const image = images[(n - 1) / 2];
      if (image)
        return html`<img class="diagram" alt="Diagram" src="data:image/svg+xml,${encodeURIComponent(image)}" />`;
      return html`<details><summary>Diagram source (PlantUML has not drawn it)</summary><pre>${part}</pre></details>`;
    });
}
