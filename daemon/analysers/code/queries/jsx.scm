; Rendering a component calls it. A lower-case tag is the browser's.
(jsx_opening_element name: (_) @call (#match? @call "^[A-Z]|[.]"))
(jsx_self_closing_element name: (_) @call (#match? @call "^[A-Z]|[.]"))
(jsx_expression (identifier) @use)
