(class_definition name: (identifier) @name) @def.class
(function_definition name: (identifier) @name) @def.function
(type_alias_statement . (type [(identifier) @name (generic_type . (identifier) @name)])) @def.type
(decorated_definition definition: (_) @wrapped) @wrapper
(class_definition superclasses: (argument_list [(identifier) (attribute) (subscript)] @base))
(function_definition return_type: (_) @returns)

(module . (comment)* . (expression_statement . (string) @doc .))
(class_definition body: (block . (expression_statement . (string) @doc .)))
(function_definition body: (block . (expression_statement . (string) @doc .)))
(comment) @comment

[(lambda) (list_comprehension) (set_comprehension) (dictionary_comprehension)
 (generator_expression)] @scope

(import_statement name: (dotted_name) @module @first @import)
(import_statement name: (aliased_import name: (_) @module alias: (_) @alias) @import)
(import_from_statement module_name: (_) @module name: (dotted_name) @name @import)
(import_from_statement
  module_name: (_) @module
  name: (aliased_import name: (_) @name alias: (_) @alias) @import)
(import_from_statement module_name: (_) @module (wildcard_import) @all @import)

(parameters (identifier) @parameter)
(lambda_parameters (identifier) @local)
(typed_parameter . (identifier) @name type: (_) @type) @parameter
(default_parameter name: (identifier) @name) @local
(typed_default_parameter name: (identifier) @name type: (_) @type) @local
(list_splat_pattern (identifier) @local)
(dictionary_splat_pattern (identifier) @local)

(assignment left: (identifier) @name type: (_) @type) @assign
(assignment left: (identifier) @name !type right: (_) @value) @assign
(assignment
  left: (attribute object: (identifier) @_self attribute: (_) @name)
  type: (_) @type
  (#eq? @_self "self")) @field
(assignment
  left: (attribute object: (identifier) @_self attribute: (_) @name)
  !type right: (_) @value
  (#eq? @_self "self")) @field
(named_expression name: (_) @name value: (_) @value) @local
(as_pattern . (_) @value alias: (as_pattern_target (identifier) @name)) @local
(for_statement left: (identifier) @name @local right: (_) @each)
(for_in_clause left: (identifier) @name @local right: (_) @each)
(pattern_list (identifier) @local)
(tuple_pattern (identifier) @local)
(list_pattern (identifier) @local)

(return_statement (_) @return)
(yield (_) @return)

(call function: (_) @call)
(type) @mention
(attribute) @use
(attribute object: (identifier) @use)
(decorator (identifier) @use)
(argument_list (identifier) @use)
(keyword_argument value: (identifier) @use)
(default_parameter value: (identifier) @use)
(typed_default_parameter value: (identifier) @use)
(assignment right: (identifier) @use)
(pair (identifier) @use)
(subscript (identifier) @use)
(list (identifier) @use)
(tuple (identifier) @use)
(set (identifier) @use)
(return_statement (identifier) @use)
(raise_statement (identifier) @use)
(except_clause (identifier) @use)
(as_pattern . (identifier) @use)
(comparison_operator (identifier) @use)
(binary_operator (identifier) @use)
(boolean_operator (identifier) @use)
(not_operator (identifier) @use)
(conditional_expression (identifier) @use)
(interpolation (identifier) @use)
(if_statement condition: (identifier) @use)
(for_statement right: (identifier) @use)
(for_in_clause right: (identifier) @use)

[(if_statement) (elif_clause) (for_statement) (while_statement) (except_clause) (case_clause)
 (conditional_expression) (boolean_operator) (for_in_clause) (if_clause)] @branch
