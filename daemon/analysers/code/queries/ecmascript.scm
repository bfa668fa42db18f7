; What JavaScript and TypeScript share. It follows the dialect's own file, whose patterns win.

(import_statement
  (import_clause (named_imports (import_specifier name: (_) @name alias: (_)? @alias) @import))
  source: (_) @module)
(import_statement (import_clause (identifier) @alias @default @import) source: (_) @module)
(import_statement (import_clause (namespace_import (identifier) @alias @import)) source: (_) @module)
(import_statement . source: (_) @module @import)
(export_statement
  (export_clause (export_specifier name: (_) @name alias: (_)? @alias) @import)
  source: (_) @module)
(export_statement (namespace_export (identifier) @alias @import) source: (_) @module)
(export_statement "*" @all source: (_) @module @import)
(variable_declarator
  name: [(identifier) @alias @import
         (object_pattern (shorthand_property_identifier_pattern) @name @import)
         (object_pattern (pair_pattern key: (_) @name value: (identifier) @alias @import))]
  value: (call_expression function: (identifier) @_f arguments: (arguments . (string) @module))
  (#eq? @_f "require"))
(variable_declarator
  name: (identifier) @alias @import
  value: (member_expression
    object: (call_expression function: (identifier) @_f arguments: (arguments . (string) @module))
    property: (_) @name)
  (#eq? @_f "require"))
(variable_declarator
  name: [(identifier) @alias @import
         (object_pattern (shorthand_property_identifier_pattern) @name @import)]
  value: (await_expression
    (call_expression function: (import) arguments: (arguments . (string) @module))))
(call_expression
  function: [(identifier) (import)] @_f
  arguments: (arguments (string) @module @import)
  (#any-of? @_f "require" "import"))

(class_declaration name: (_) @name) @def.class
(function_declaration name: (_) @name) @def.function
(generator_function_declaration name: (_) @name) @def.function
(class_body (method_definition name: (_) @name) @def.function)
(variable_declarator name: (identifier) @name value: (class) @function) @def.class
(variable_declarator
  name: (identifier) @name
  value: [(arrow_function) (function_expression) (generator_function)] @function) @def.function
(variable_declarator
  name: (identifier) @name
  value: (object (method_definition)) @body) @def.object
(variable_declarator
  name: (identifier)
  value: (object (method_definition name: (_) @name) @def.function))
(export_statement
  "default" @name value: [(arrow_function) (function_expression)] @function) @def.function
(export_statement "default" @name value: (class) @function) @def.class
(assignment_expression
  left: (member_expression object: (_) @_exports property: (_) @name)
  right: [(arrow_function) (function_expression)] @function
  (#any-of? @_exports "exports" "module.exports" "module")) @def.function
(assignment_expression
  left: (member_expression
    object: (member_expression object: (identifier) @owner property: (_) @_prototype)
    property: (_) @name)
  right: (function_expression) @function
  (#eq? @_prototype "prototype")) @def.function
(program (expression_statement (assignment_expression
  left: (member_expression object: (identifier) @owner property: (_) @name)
  right: [(arrow_function) (function_expression)] @function) @def.function))
(export_statement declaration: (_) @wrapped) @wrapper
(comment) @comment

(export_statement "default" declaration: (_ name: (_) @value)) @export
(export_statement
  (export_clause (export_specifier name: (_) @value alias: (_) @name) @export) !source)
(assignment_expression
  left: (member_expression) @_exports
  right: [(identifier) (new_expression)] @value
  (#eq? @_exports "module.exports")) @export
(assignment_expression
  left: (member_expression property: (_) @value) @_exports
  right: [(arrow_function) (function_expression)]
  (#eq? @_exports "module.exports")) @export
(assignment_expression
  left: (member_expression) @_exports
  right: (object (pair
    key: (property_identifier) @name
    value: [(identifier) (member_expression) (object) (call_expression)] @value) @export)
  (#eq? @_exports "module.exports"))
(assignment_expression
  left: (member_expression object: (_) @_exports property: (_) @name)
  right: [(identifier) (new_expression) (member_expression)] @value
  (#any-of? @_exports "exports" "module.exports")) @export

(arrow_function) @scope
[(function_expression) (generator_function) (class)] @scope.unbound
(object (method_definition) @scope.unbound)
[(statement_block) (for_statement) (for_in_statement) (catch_clause)] @block

(variable_declarator name: (identifier) @name value: (_)? @value) @bind
(variable_declarator
  name: (object_pattern (shorthand_property_identifier_pattern) @name @key @local)
  value: (_) @value)
(variable_declarator
  name: (object_pattern (pair_pattern key: (property_identifier) @key value: (identifier) @name @local))
  value: (_) @value)
(assignment_expression left: (identifier) @name right: (_) @value) @assign
(assignment_expression
  left: (member_expression object: (this) property: (_) @name) right: (_) @value) @field
(for_in_statement left: (identifier) @name @local "of" right: (_) @each)
(for_in_statement left: (identifier) @local)
(arrow_function parameter: (identifier) @local)
(catch_clause parameter: (identifier) @local)
(shorthand_property_identifier_pattern) @local
(pair_pattern value: (identifier) @local)
(array_pattern (identifier) @local)
(rest_pattern (identifier) @local)
(assignment_pattern left: (identifier) @local)
(return_statement (_) @return)
(arrow_function body: (_) @return)
(arrow_function body: (call_expression function: (import))) @loader

; A bundler's aliases: `alias: {…}`, `config.resolve.alias.a = …` and `….alias.set("a", …)`.
(pair key: (_) @_key value: (_) @aliases (#match? @_key "^[\"']?(resolveA|a)lias[\"']?$"))
((shorthand_property_identifier) @aliases (#eq? @aliases "alias"))
(pair key: (_) @key value: (string) @aliases (#any-of? @key "srcDir" "lib"))
(assignment_expression
  left: (member_expression property: (_) @_key) right: (_) @aliases (#eq? @_key "alias"))
(assignment_expression
  left: [(member_expression object: (member_expression property: (_) @_key) property: (_) @key)
         (subscript_expression object: (member_expression property: (_) @_key) index: (string) @key)]
  right: (_) @aliases
  (#eq? @_key "alias"))
(call_expression
  function: (member_expression property: (_) @_set) @_callee
  arguments: (arguments . (string) @key . (_) @aliases)
  (#eq? @_set "set") (#match? @_callee "resolve\\s*[.]alias"))

(call_expression function: (_) @call)
(new_expression constructor: (_) @call)
(member_expression) @use
(member_expression object: (identifier) @use)
(shorthand_property_identifier) @use
(arguments (identifier) @use)
(array (identifier) @use)
(pair value: (identifier) @use)
(variable_declarator value: (identifier) @use)
(assignment_expression right: (identifier) @use)
(binary_expression (identifier) @use)
(subscript_expression (identifier) @use)
(spread_element (identifier) @use)
(return_statement (identifier) @use)
(decorator (identifier) @use)
(ternary_expression (identifier) @use)
(unary_expression (identifier) @use)
(parenthesized_expression (identifier) @use)
(template_substitution (identifier) @use)
(arrow_function body: (identifier) @use)
(assignment_pattern right: (identifier) @use)
(object_assignment_pattern right: (identifier) @use)
(for_in_statement right: (identifier) @use)

[(if_statement) (for_statement) (for_in_statement) (while_statement) (do_statement) (switch_case)
 (catch_clause) (ternary_expression)] @branch
(binary_expression operator: ["&&" "||" "??"] @branch)
