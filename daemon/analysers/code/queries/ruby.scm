(call !receiver method: (_) @_f arguments: (argument_list . (string) @module @relative)
  (#eq? @_f "require_relative")) @import
(call !receiver method: (_) @_f arguments: (argument_list (string) @module .)
  (#any-of? @_f "require" "autoload")) @import
(comment) @comment

(class name: (_) @name) @def.class
(module name: (_) @name) @def.module
(method name: (_) @name) @def.function
(singleton_method name: (_) @name) @def.function
(superclass [(constant) (scope_resolution)] @base)
(body_statement
  (call !receiver method: (_) @_f arguments: (argument_list [(constant) (scope_resolution)] @base))
  (#any-of? @_f "include" "extend" "prepend"))

[(block) (do_block) (lambda)] @scope
(assignment left: (constant) @name right: (_) @value) @bind
(assignment left: (identifier) @name right: (_) @value) @local
(operator_assignment left: (identifier) @name right: (_) @value) @local
(assignment left: (instance_variable) @name right: (_) @value) @field
(operator_assignment left: (instance_variable) @name right: (_) @value) @field
(method_parameters (identifier) @local)
(block_parameters (identifier) @local)
(lambda_parameters (identifier) @local)
(left_assignment_list (identifier) @local)
(destructured_parameter (identifier) @local)
(exception_variable (identifier) @local)
(optional_parameter name: (_) @local)
(keyword_parameter name: (_) @local)
(splat_parameter name: (_) @local)
(hash_splat_parameter name: (_) @local)
(block_parameter name: (_) @local)
(return (argument_list . (_) @return))
(method body: (body_statement (_) @return .))

(call method: (_) @whole) @call
; A bare word that is no variable is a call.
(body_statement (identifier) @call)
(then (identifier) @call)
(else (identifier) @call)
(call receiver: (identifier) @call)
(argument_list (identifier) @call)
(assignment right: (identifier) @call)
(binary (identifier) @call)
(unary (identifier) @call)
(interpolation (identifier) @call)
(element_reference (identifier) @call)
(_ condition: (identifier) @call)
[(constant) (scope_resolution)] @mention

[(if) (elsif) (unless) (while) (until) (for) (when) (in_clause) (rescue) (conditional) (if_modifier)
 (unless_modifier) (while_modifier) (until_modifier) (rescue_modifier)] @branch
(binary operator: ["&&" "||" "and" "or"] @branch)
