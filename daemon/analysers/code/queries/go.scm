(package_clause (package_identifier) @package)
(import_spec !name path: (_) @module @last) @import
(import_spec name: [(package_identifier) (blank_identifier)] @alias path: (_) @module) @import
(import_spec name: (dot) @all path: (_) @module) @import
(comment) @comment

(function_declaration name: (_) @name) @def.function
(method_declaration
  receiver: (parameter_list (parameter_declaration type: (_) @owner))
  name: (_) @name) @def.function
(type_spec name: (_) @name type: (struct_type (field_declaration_list) @body)) @def.struct
(type_spec name: (_) @name type: (interface_type "{" @body)) @def.interface
(type_spec name: (_) @name) @def.type
(type_alias name: (_) @name) @def.type
(type_spec type: (interface_type (method_elem name: (_) @name) @def.prototype))
(type_spec type: (interface_type (type_elem . (_) @base .)))
(type_spec type: (struct_type (field_declaration_list (field_declaration !name type: (_) @base))))
(type_spec type: (struct_type (field_declaration_list
  (field_declaration name: (_) @name @bind type: (_) @type))))
(_ result: (parameter_list . (parameter_declaration type: (_) @returns)))
(_ result: [(type_identifier) (pointer_type) (qualified_type) (generic_type) (slice_type)
            (map_type)] @returns)

[(func_literal) (function_type)] @scope
[(block) (if_statement) (for_statement) (expression_case) (type_case) (type_switch_statement)] @block
(parameter_declaration name: (_) @name @local type: (_) @type)
(variadic_parameter_declaration name: (_) @name @local type: (_) @type @many)
(type_parameter_declaration name: (_) @local)
(var_spec name: (identifier) @name type: (_) @type) @bind
(var_spec . name: (identifier) @name value: (expression_list . (_) @value)) @bind
(var_spec name: (identifier) @name) @bind
(const_spec name: (identifier) @name) @bind
(short_var_declaration
  left: (expression_list . (identifier) @name) right: (expression_list . (_) @value)) @local
(short_var_declaration left: (expression_list (identifier) @local))
(range_clause left: (expression_list (_) . (identifier) @name @local) right: (_) @each)
(range_clause left: (expression_list (identifier) @local))
(receive_statement left: (expression_list (identifier) @local))
(type_switch_statement alias: (expression_list (identifier) @local))

(call_expression function: (_) @call)
[(type_identifier) (qualified_type)] @mention
(selector_expression) @use
(selector_expression operand: (identifier) @use)
(argument_list (identifier) @use)
(expression_list (identifier) @use)
(binary_expression (identifier) @use)
(index_expression (identifier) @use)
(keyed_element value: (literal_element (identifier) @use))

[(if_statement) (for_statement) (expression_case) (type_case) (communication_case)] @branch
(binary_expression operator: ["&&" "||"] @branch)
