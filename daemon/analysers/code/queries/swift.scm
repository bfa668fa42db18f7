(import_declaration (identifier . (simple_identifier) @module @all)) @import
; In Package.swift, a target with a folder of its own: by its name, and in the list of all.
(call_expression
  (prefix_expression target: (_) @_kind)
  (call_suffix (value_arguments
    . (value_argument value: (line_string_literal) @alias)
    (value_argument name: (_) @_path value: (line_string_literal) @module @relative)))
  (#eq? @_kind "target") (#eq? @_path "path")) @import
(call_expression
  (prefix_expression target: (_) @_kind)
  (call_suffix (value_arguments
    (value_argument name: (_) @_path value: (line_string_literal) @module @relative @all) @import))
  (#any-of? @_kind "target" "executableTarget" "testTarget" "macro") (#eq? @_path "path"))
[(comment) (multiline_comment)] @comment

(class_declaration declaration_kind: ["class" "actor"] name: (_) @name) @def.class
(class_declaration declaration_kind: "struct" name: (_) @name) @def.struct
(class_declaration declaration_kind: "enum" name: (_) @name) @def.enum
(class_declaration declaration_kind: "extension" name: (_) @owner) @extension
(protocol_declaration name: (_) @name) @def.interface
(typealias_declaration "typealias" . (type_identifier) @name) @def.type
(function_declaration "func" . (simple_identifier) @name) @def.function @parameters
; An operator. Listing their tokens would take seconds to compile.
(function_declaration name: _ @name (#match? @name "^[-+*/%=!<>&|^~?.]+$")) @def.function @parameters
(protocol_function_declaration "func" . (simple_identifier) @name) @def.prototype @parameters
(init_declaration "init" @name) @def.function @parameters
(deinit_declaration "deinit" @name) @def.function
(subscript_declaration "subscript" @name (computed_property) @body) @def.function
(property_declaration
  name: (pattern (simple_identifier) @name) (computed_property) @body @getter) @def.function
(inheritance_specifier (user_type) @base)
(function_declaration "->" . (_) @returns)
(protocol_function_declaration "->" . (_) @returns)
(property_declaration (type_annotation (_) @returns) (computed_property))

(lambda_literal) @scope
[(for_statement) (if_statement) (while_statement) (switch_entry) (do_statement) (catch_block)
 (willset_didset_block)] @block
(property_declaration
  name: (pattern . (simple_identifier) @name) . (type_annotation (_) @type)) @bind
(property_declaration name: (pattern . (simple_identifier) @name) . value: (_) @value) @bind
(protocol_property_declaration
  name: (pattern (simple_identifier) @name) (type_annotation (_) @type)) @bind
(enum_entry name: (simple_identifier) @name @bind)
(for_statement item: (pattern . (simple_identifier) @name @local .) collection: (_) @each)
(if_statement bound_identifier: (_) @name @local . "=" . (_) @value)
(guard_statement bound_identifier: (_) @name @local . "=" . (_) @value)
(while_statement bound_identifier: (_) @name @local . "=" . (_) @value)
(parameter (simple_identifier) @name . ":" (_) @type .) @local
(parameter (simple_identifier) @name . ":") @local
(lambda_parameter (simple_identifier) @name . ":" (_) @type .) @local
(lambda_parameter (simple_identifier) @local)
(pattern bound_identifier: (_) @local)
(pattern (pattern . (simple_identifier) @local .))
(type_parameter . (type_identifier) @local)

(call_expression . (_) @call (call_suffix . (value_arguments "(") @arguments))
(call_expression . (_) @call (call_suffix . (lambda_literal)))
(constructor_expression
  constructed_type: (user_type) @call @constructed (constructor_suffix (value_arguments) @arguments))
(user_type) @mention
(navigation_expression) @use
(prefix_expression "." (simple_identifier)) @use
(navigation_expression target: (simple_identifier) @use)
(value_argument value: (simple_identifier) @use)
(property_declaration value: (simple_identifier) @use)
(assignment result: (simple_identifier) @use)
(control_transfer_statement (simple_identifier) @use)
(statements (simple_identifier) @use)
(array_literal (simple_identifier) @use)
(if_statement condition: (simple_identifier) @use)
(guard_statement condition: (simple_identifier) @use)
(for_statement collection: (simple_identifier) @use)
(interpolated_expression value: (simple_identifier) @use)
(ternary_expression (simple_identifier) @use)
(prefix_expression operation: (bang) target: (simple_identifier) @use)
(_ lhs: (simple_identifier) @use)
(_ rhs: (simple_identifier) @use)
(selector_expression (simple_identifier) @use)

[(if_statement) (guard_statement) (for_statement) (while_statement) (repeat_while_statement)
 (catch_block) (ternary_expression) (conjunction_expression) (disjunction_expression)
 (nil_coalescing_expression)] @branch
(switch_entry "case" @branch)
