; What C++ adds to c.scm.

(namespace_definition name: (_) @namespace)
(class_specifier name: (_) @name body: (_)) @def.class
; GoogleTest's `TEST_F(Suite, Name) {}` defines a method in all but syntax.
(function_definition
  declarator: (function_declarator
    declarator: (identifier) @_macro
    parameters: (parameter_list . (_) @owner . (_) @name .)) @function
  body: (_) @body
  (#any-of? @_macro "TEST" "TEST_F" "TEST_P" "TYPED_TEST")) @def.function
(alias_declaration name: (_) @name) @def.type
(field_declaration
  declarator: [(function_declarator declarator: [(field_identifier) (operator_name)])
               (pointer_declarator (function_declarator declarator: (field_identifier)))
               (reference_declarator (function_declarator))] @name) @def.prototype
(declaration
  declarator: [(function_declarator declarator: [(destructor_name) (operator_name)])
               (reference_declarator (function_declarator))] @name) @def.prototype
(template_declaration parameters: (_) . (_) @wrapped) @wrapper
(base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @base)
(field_declaration
  type: (_) @returns
  declarator: [(function_declarator) (pointer_declarator (function_declarator))
               (reference_declarator (function_declarator))])

(lambda_expression) @scope
[(for_range_loop) (catch_clause)] @block
(for_range_loop type: (_) @type declarator: (_) @name @local right: (_) @each)
(optional_parameter_declaration type: (_) @type declarator: (_) @name) @local
(lambda_expression (abstract_function_declarator (parameter_list
  (parameter_declaration type: (_) @type declarator: (_) @name) @local)))

(new_expression type: (_) @call @constructed)
(_ type: (qualified_identifier) @mention)

[(for_range_loop) (catch_clause)] @branch
