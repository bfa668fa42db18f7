(package_header (qualified_identifier) @package)
(import (qualified_identifier) @path "*" @all) @import
(import (qualified_identifier) @path "as" (identifier) @alias) @import
(import (qualified_identifier) @path) @import
[(line_comment) (block_comment)] @comment

(class_declaration "interface" name: (_) @name (class_body)? @body) @def.interface
(class_declaration
  (modifiers (class_modifier "enum")) name: (_) @name (enum_class_body)? @body) @def.enum
(class_declaration name: (_) @name [(class_body) (enum_class_body)]? @body) @def.class
(object_declaration name: (_) @name (class_body)? @body) @def.object
(type_alias type: (identifier) @name) @def.type
; A companion opens no scope, so its members are its class's.
(source_file (function_declaration
  [(user_type) (nullable_type)] @owner . name: (_) @name
  (function_value_parameters) @parameters (function_body)? @body) @def.function)
(function_declaration
  name: (_) @name (function_value_parameters) @parameters (function_body)? @body) @def.function
(secondary_constructor
  "constructor" @name (function_value_parameters) @parameters (block)? @body) @def.function
(source_file (property_declaration
  [(user_type) (nullable_type)] @owner . (variable_declaration . (identifier) @name)
  (getter (function_body)) @body @getter) @def.function)
(property_declaration
  (variable_declaration . (identifier) @name) (getter (function_body)) @body @getter) @def.function
(class_declaration
  (delegation_specifiers (delegation_specifier [(user_type) @base (_ . (user_type) @base)])))
(object_declaration
  (delegation_specifiers (delegation_specifier [(user_type) @base (_ . (user_type) @base)])))
(function_declaration (function_value_parameters) . [(user_type) (nullable_type)] @returns)
(property_declaration
  (variable_declaration [(user_type) (nullable_type)] @returns) (getter (function_body)))
(function_body "=" . (_) @return)

[(lambda_literal) (anonymous_function)] @scope
[(block) (for_statement) (catch_block) (when_expression) (setter)] @block
(object_literal (class_body) @block)
(enum_entry (class_body) @block)
(property_declaration
  (variable_declaration . (identifier) @name (_)? @type) "=" . (_) @value) @bind
(property_declaration
  (variable_declaration . (identifier) @name (_)? @type)
  (property_delegate (call_expression
    (identifier) @_lazy (annotated_lambda (lambda_literal (_) @value .))))
  (#eq? @_lazy "lazy")) @bind
(property_declaration (variable_declaration . (identifier) @name (_)? @type)) @bind
(class_parameter (identifier) @name . [(user_type) (nullable_type) (function_type)] @type) @bind
(enum_entry (identifier) @name) @bind
(for_statement (variable_declaration . (identifier) @name @local) "in" . (_) @each)
(variable_declaration . (identifier) @name @local (_)? @type)
(parameter . (identifier) @name . (_) @type) @local
(catch_block (identifier) @name @local . (user_type) @type)
(type_parameter (identifier) @local)

(call_expression . (_) @call (value_arguments) @arguments)
(call_expression . [(identifier) (navigation_expression)] @call . (type_arguments)? . (annotated_lambda))
(infix_expression . (_) . (identifier) @call @infix)
; The grammar reads `Box<T>(x)` as two comparisons.
(binary_expression
  left: (binary_expression left: (_) @call operator: "<") operator: ">"
  right: (parenthesized_expression))
(user_type) @mention
(navigation_expression) @use
(navigation_expression . (identifier) @use)
(callable_reference (identifier) @use .)
(value_argument (identifier) @use .)
(binary_expression (identifier) @use)
(return_expression (identifier) @use)
(property_declaration (identifier) @use)
(assignment right: (identifier) @use)
(function_body (identifier) @use)
(interpolation (identifier) @use)

[(if_expression) (for_statement) (while_statement) (do_while_statement) (catch_block)] @branch
(when_entry . condition: (_)) @branch
(binary_expression operator: ["&&" "||" "?:"] @branch)
