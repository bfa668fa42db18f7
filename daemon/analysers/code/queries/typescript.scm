(abstract_class_declaration name: (_) @name) @def.class
(interface_declaration name: (_) @name) @def.interface
(enum_declaration name: (_) @name) @def.enum
(type_alias_declaration name: (_) @name value: (_) @body) @def.type
(internal_module name: (identifier) @name) @def.namespace
(function_signature name: (_) @name) @def.prototype
(class_body [(method_signature name: (_) @name) (abstract_method_signature name: (_) @name)]
  @def.prototype)
(interface_body (method_signature name: (_) @name) @def.prototype)
(type_alias_declaration value: (object_type (method_signature name: (_) @name) @def.prototype))
(public_field_definition
  name: (_) @name value: [(arrow_function) (function_expression)] @function) @def.function
(class_body (decorator) @attribute)
(extends_clause value: [(identifier) (member_expression)] @base)
(implements_clause (_) @base)
(extends_type_clause type: (_) @base)
(import_require_clause (identifier) @alias @import source: (_) @module)

[(function_type) (constructor_type) (call_signature) (construct_signature) (method_signature)]
  @scope
(_ return_type: (type_annotation (_) @returns))
(public_field_definition name: (_) @name type: (_)? @type value: (_)? @value) @bind
(interface_body (property_signature name: (_) @name type: (_) @type) @bind)
(type_alias_declaration
  value: (object_type (property_signature name: (_) @name type: (_) @type) @bind))
(variable_declarator name: (identifier) @name type: (_) @type value: (_)? @value) @bind
(required_parameter pattern: (identifier) @name type: (_)? @type) @local
(optional_parameter pattern: (identifier) @name type: (_)? @type) @local
(required_parameter
  [(accessibility_modifier) "readonly"] pattern: (identifier) @name type: (_) @type) @field
(type_parameter name: (_) @local)

[(type_identifier) (nested_type_identifier)] @mention
(type_query (identifier) @use)
(as_expression (identifier) @use)
(satisfies_expression (identifier) @use)
(required_parameter value: (identifier) @use)
