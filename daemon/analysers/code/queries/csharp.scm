(namespace_declaration name: (_) @package)
(file_scoped_namespace_declaration name: (_) @package)
(using_directive name: (_) @alias [(qualified_name) (identifier)] @path .) @import
(using_directive !name [(qualified_name) (identifier)] @path @all) @import
[(comment) (documentation_comment)] @comment

(class_declaration name: (_) @name) @def.class
(record_declaration name: (_) @name) @def.class
(struct_declaration name: (_) @name) @def.struct
(interface_declaration name: (_) @name) @def.interface
(enum_declaration name: (_) @name) @def.enum
(delegate_declaration name: (_) @name) @def.type
(method_declaration name: (_) @name) @def.function
(constructor_declaration name: (_) @name) @def.function
(local_function_statement name: (_) @name) @def.function
(base_list [(identifier) (qualified_name) (generic_name)] @base)
(primary_constructor_base_type type: (_) @base)
(method_declaration returns: (_) @returns)

[(lambda_expression) (anonymous_method_expression) (accessor_declaration) (operator_declaration)
 (conversion_operator_declaration) (indexer_declaration)] @scope
[(block) (for_statement) (foreach_statement) (catch_clause)] @block
(variable_declaration
  type: (_) @type (variable_declarator name: (_) @name "=" (_) @value) @bind)
(variable_declaration type: (_) @type (variable_declarator name: (_) @name) @bind)
(property_declaration type: (_) @type name: (_) @name) @bind
(parameter type: (_)? @type name: (_) @name) @local
(implicit_parameter) @local
(foreach_statement type: (_) @type left: (identifier) @name @local right: (_) @each)
(catch_declaration type: (_) @type name: (_) @name) @local
(declaration_expression type: (_) @type name: (_) @name) @local
(declaration_pattern type: (_) @type name: (_) @name) @local
(type_parameter name: (_) @local)

(invocation_expression function: (_) @call arguments: (_) @arguments)
(conditional_access_expression
  (invocation_expression function: (member_binding_expression) arguments: (_) @arguments)) @call
(object_creation_expression type: (_) @call @constructed)
(_ type: [(identifier) (qualified_name) (generic_name)] @mention)
(method_declaration returns: (_) @mention)
(member_access_expression expression: (identifier) @use)

[(if_statement) (for_statement) (foreach_statement) (while_statement) (do_statement) (catch_clause)
 (conditional_expression) (switch_section) (switch_expression_arm)] @branch
(binary_expression operator: ["&&" "||" "??"] @branch)
