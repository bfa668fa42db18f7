(use_declaration argument: (_) @tree) @import
(extern_crate_declaration name: (_) @module alias: (_) @alias) @import
(extern_crate_declaration name: (_) @module @last !alias) @import
(mod_item name: (_) @module @last !body) @import
[(line_comment) (block_comment)] @comment
(attribute_item) @attribute

(function_item name: (_) @name) @def.function
(function_signature_item name: (_) @name) @def.prototype
(struct_item name: (_) @name) @def.struct
(union_item name: (_) @name) @def.struct
(enum_item name: (_) @name) @def.enum
(trait_item name: (_) @name) @def.trait
(type_item name: (_) @name) @def.type
(mod_item name: (_) @name body: (_)) @def.namespace
(macro_definition name: (_) @name . ["{" "("] @body) @def.macro
(impl_item type: (_) @owner) @extension
(impl_item trait: (_) @base)
(trait_item bounds: (trait_bounds [(type_identifier) (scoped_type_identifier)] @base))
(_ return_type: (_) @returns)

(closure_expression) @scope
[(block) (match_arm) (for_expression) (if_expression) (while_expression)] @block
(const_item name: (_) @name type: (_) @type) @bind
(static_item name: (_) @name type: (_) @type) @bind
(field_declaration name: (_) @name type: (_) @type) @bind
(parameter pattern: (identifier) @name type: (_) @type) @local
(let_declaration pattern: (identifier) @name type: (_)? @type value: (_)? @value) @local
(let_condition
  pattern: (tuple_struct_pattern type: (_) @_wrapper . (identifier) @name @local .)
  value: (_) @value
  (#any-of? @_wrapper "Some" "Ok"))
(for_expression pattern: (identifier) @name @local value: (_) @each)
(closure_parameters (identifier) @local)
(tuple_pattern (identifier) @local)
(tuple_struct_pattern type: (_) (identifier) @local)
(ref_pattern (identifier) @local)
(reference_pattern (identifier) @local)
(shorthand_field_identifier) @local
(type_parameter name: (_) @local)

(call_expression function: (_) @call)
(macro_invocation macro: (_) @call)
; A macro's arguments are not parsed, so only a plain `name(...)` is recognised in them.
(token_tree (identifier) @call @bare)
[(type_identifier) (scoped_type_identifier)] @mention
(scoped_identifier path: (identifier) @use)
(field_expression value: (identifier) @use)
(arguments [(identifier) (scoped_identifier)] @use)
(binary_expression (identifier) @use)
(reference_expression (identifier) @use)

[(if_expression) (for_expression) (while_expression) (match_arm) (try_expression)] @branch
(binary_expression operator: ["&&" "||"] @branch)
