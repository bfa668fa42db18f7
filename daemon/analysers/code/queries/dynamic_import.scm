; `import("a").then((a) => …)`. It comes first, so that this is no ordinary parameter.
(call_expression
  function: (member_expression
    object: (call_expression function: (import) arguments: (arguments (string) @module))
    property: (_) @_then)
  arguments: (arguments . (_ [
    parameter: (identifier) @alias @import
    parameters: (_ . [(identifier) @alias @import
                      (_ pattern: (identifier) @alias @import)
                      (object_pattern (shorthand_property_identifier_pattern) @name @import)
                      (_ (object_pattern (shorthand_property_identifier_pattern) @name @import))])]))
  (#eq? @_then "then"))
