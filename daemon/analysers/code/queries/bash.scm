(command name: (command_name) @_source . argument: (_) @module @script @all
  (#any-of? @_source "source" ".")) @import
(comment) @comment

(function_definition name: (_) @name) @def.function
(program [(variable_assignment name: (variable_name) @name @bind)
          (declaration_command (variable_assignment name: (variable_name) @name @bind))]
  (#match? @name "^[A-Z][A-Z0-9_]+$"))

(command_name (word) @call (#match? @call "^[A-Za-z_][A-Za-z0-9_:.-]*$"))

[(if_statement) (elif_clause) (for_statement) (c_style_for_statement) (while_statement) (case_item)]
  @branch
(list ["&&" "||"] @branch)
