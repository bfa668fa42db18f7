(namespace_definition name: (_) @package)
(namespace_use_declaration) @tree @absolute @import
[(require_expression [(string) @module (encapsed_string) @module
                      (binary_expression right: (_) @module @relative)])
 (require_once_expression [(string) @module (encapsed_string) @module
                           (binary_expression right: (_) @module @relative)])
 (include_expression (string) @module)
 (include_once_expression (string) @module)] @import
(comment) @comment

(class_declaration name: (_) @name) @def.class
(interface_declaration name: (_) @name) @def.interface
(trait_declaration name: (_) @name) @def.trait
(enum_declaration name: (_) @name) @def.enum
(function_definition name: (_) @name) @def.function
(method_declaration name: (_) @name) @def.function
(class_declaration (base_clause (_) @base))
(interface_declaration (base_clause (_) @base))
(class_declaration (class_interface_clause (_) @base))
(use_declaration [(name) (qualified_name)] @base)
(_ return_type: (_) @returns)

[(anonymous_function) (arrow_function)] @scope
(anonymous_class (declaration_list) @scope.unbound)
(const_element . (name) @name) @bind
(property_declaration type: (_) @type (property_element name: (variable_name (name) @name)) @field)
(property_promotion_parameter type: (_) @type name: (variable_name (name) @name)) @field
(property_promotion_parameter type: (_)? @type name: (_) @name) @local
(simple_parameter type: (_)? @type name: (_) @name) @local
(catch_clause type: (_) @type name: (_) @name @local)
(assignment_expression left: (variable_name) @name right: (_) @value) @local
(assignment_expression
  left: (member_access_expression object: (_) @_this name: (name) @name)
  right: (_) @value
  (#eq? @_this "$this")) @field
(foreach_statement "as" [(variable_name) @local (pair (variable_name) @local)])
(return_statement (_) @return)

(function_call_expression function: (_) @call)
(member_call_expression name: (_) @whole) @call
(nullsafe_member_call_expression name: (_) @whole) @call
(scoped_call_expression name: (_) @whole) @call
(object_creation_expression [(name) (qualified_name)] @call)
(named_type) @mention
(class_constant_access_expression . [(name) (qualified_name)] @use)
(scoped_call_expression scope: [(name) (qualified_name)] @use)
(binary_expression right: [(name) (qualified_name)] @use)

[(if_statement) (else_if_clause) (for_statement) (foreach_statement) (while_statement)
 (do_statement) (case_statement) (catch_clause) (conditional_expression)
 (match_conditional_expression)] @branch
(binary_expression operator: ["&&" "||" "??" "and" "or"] @branch)
