; A @name may be a whole declarator, such as `*items[3]`; the name is found inside it.

(preproc_include path: (_) @module @all) @import
(comment) @comment

(function_definition declarator: (_) @name) @def.function
(declaration
  type: (_)? @type
  declarator: [(function_declarator declarator: (identifier))
               (pointer_declarator (function_declarator declarator: (identifier)))
               (pointer_declarator (pointer_declarator (function_declarator)))] @name)
  @def.prototype
(preproc_function_def name: (_) @name value: (_)? @body) @def.macro
(type_definition
  type: [(struct_specifier name: (_)? @function body: (_) @body)
         (union_specifier name: (_)? @function body: (_) @body)]
  . declarator: (type_identifier) @name) @def.struct
(type_definition
  type: (enum_specifier name: (_)? @function body: (_) @body)
  . declarator: (type_identifier) @name) @def.enum
(type_definition type: [(struct_specifier !body) (primitive_type) (sized_type_specifier)
                        (type_identifier)] declarator: (_) @name) @def.type
(struct_specifier name: (_) @name body: (_)) @def.struct
(union_specifier name: (_) @name body: (_)) @def.struct
(enum_specifier name: (_) @name body: (_)) @def.enum
(function_definition type: (_) @returns)
(declaration type: (_) @returns declarator: [(function_declarator) (pointer_declarator)])

[(compound_statement) (for_statement)] @block
(preproc_def name: (_) @name @bind value: (_))
(declaration type: (_) @type declarator: (init_declarator value: (_) @value) @name @bind)
(declaration type: (_) @type declarator: (_) @name @bind)
(field_declaration type: (_) @type declarator: (_) @name @field)
(function_definition declarator: [
  (function_declarator (parameter_list
    (parameter_declaration type: (_) @type declarator: (_) @name) @local))
  (_ (function_declarator (parameter_list
    (parameter_declaration type: (_) @type declarator: (_) @name) @local)))])

(call_expression function: (_) @call arguments: (_) @arguments)
(type_identifier) @mention
(argument_list (identifier) @use)
(initializer_list (identifier) @use)
(initializer_pair value: (identifier) @use)
(assignment_expression right: (identifier) @use)
(binary_expression (identifier) @use)
(pointer_expression (identifier) @use)
(return_statement (identifier) @use)

[(if_statement) (for_statement) (while_statement) (do_statement) (conditional_expression)] @branch
(case_statement "case" @branch)
(binary_expression operator: ["&&" "||"] @branch)
