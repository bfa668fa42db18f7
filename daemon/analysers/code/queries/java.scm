(package_declaration [(identifier) (scoped_identifier)] @package)
(import_declaration (scoped_identifier) @path .) @import
(import_declaration [(identifier) (scoped_identifier)] @path (asterisk) @all) @import
[(line_comment) (block_comment)] @comment

(class_declaration name: (_) @name) @def.class
(record_declaration name: (_) @name) @def.class
(interface_declaration name: (_) @name) @def.interface
(annotation_type_declaration name: (_) @name) @def.interface
(enum_declaration name: (_) @name) @def.enum
(method_declaration name: (_) @name) @def.function
(constructor_declaration name: (_) @name) @def.function
(superclass (_) @base)
(super_interfaces (type_list (_) @base))
(extends_interfaces (type_list (_) @base))
(method_declaration type: (_) @returns)

(lambda_expression) @scope
[(block) (for_statement) (enhanced_for_statement) (catch_clause)] @block
(object_creation_expression (class_body) @block)
(enum_constant (class_body) @block)
(_ type: (_) @type declarator: (variable_declarator name: (_) @name value: (_)? @value) @bind)
(formal_parameter type: (_) @type name: (_) @name) @local
(spread_parameter (variable_declarator name: (_) @local))
(catch_formal_parameter (catch_type) @type name: (_) @name) @local
(resource type: (_) @type name: (_) @name value: (_) @value) @local
(enhanced_for_statement type: (_) @type name: (_) @name @local value: (_) @each)
(instanceof_expression right: (_) @type name: (_) @name @local)
(lambda_expression parameters: (identifier) @local)
(inferred_parameters (identifier) @local)
(type_parameter (type_identifier) @local)

(method_invocation arguments: (_) @arguments) @call
(object_creation_expression type: (_) @call @constructed arguments: (_) @arguments)
[(type_identifier) (scoped_type_identifier)] @mention
(method_reference) @use
(method_invocation object: (identifier) @use)
(field_access object: (identifier) @use)
(marker_annotation name: (identifier) @use)
(annotation name: (identifier) @use)

[(if_statement) (for_statement) (enhanced_for_statement) (while_statement) (do_statement)
 (catch_clause) (ternary_expression)] @branch
(switch_label "case" @branch)
(binary_expression operator: ["&&" "||"] @branch)
