(class_heritage [(identifier) (member_expression)] @base)
(field_definition
  property: (_) @name value: [(arrow_function) (function_expression)] @function) @def.function
(field_definition property: (_) @name value: (_)? @value) @bind
(formal_parameters (identifier) @local)
