(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(class_declaration name: (_) @name) @class
(class name: (_) @name) @class
(method_definition name: (_) @name) @method
(variable_declarator
  name: (identifier) @name
  value: [(arrow_function) (function_expression) (generator_function)]) @function
(variable_declarator name: (identifier) @name value: (class !name)) @class
(pair
  key: [(property_identifier) (string)] @name
  value: [(arrow_function) (function_expression)]) @method
(assignment_expression
  left: (member_expression object: (_) @owner property: (_) @name)
  right: [(arrow_function) (function_expression)]) @function
(assignment_expression
  left: (identifier) @name
  right: [(arrow_function) (function_expression)]) @function
(arguments (function_expression name: (_) @name) @function)
(return_statement (function_expression name: (_) @name) @function)
(assignment_expression right: (function_expression name: (_) @name) @function)
(export_statement declaration: (_ (variable_declarator name: (identifier) @name) @constant))
(program
  (_ (variable_declarator name: (identifier) @name value: (_) @_test) @constant)
  (#not-match? @_test "^require\\("))
(export_statement) @extent
(call_expression
  function: (identifier) @_test
  arguments: (arguments . (string) @name [(arrow_function) (function_expression)])
  (#any-of? @_test "describe" "it" "test")) @test

(import_statement source: (string) @import)
(export_statement source: (string) @import)
(call_expression
  function: [(identifier) (import)] @_test
  arguments: (arguments . (string) @import)
  (#any-of? @_test "require" "import"))
(call_expression function: (import) arguments: (arguments (comment) (string) @import))
