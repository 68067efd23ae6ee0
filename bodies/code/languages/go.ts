import { posix } from 'node:path';
import { fieldText, type Language, unquoted } from './language.ts';

export const go: Language = {
  grammar: 'go',
  extensions: ['.go'],
  query: `
    (package_clause (_) @namespace)
    (function_declaration name: (_) @name) @define.function
    (method_declaration receiver: (parameter_list (parameter_declaration type: (_) @owner)) name: (_) @name) @define.method
    (method_elem name: (_) @name) @define.method
    (type_spec name: (_) @name type: (struct_type)) @define.struct
    (type_spec name: (_) @name type: (interface_type)) @define.interface
    (type_spec name: (_) @name) @define.type
    (type_alias name: (_) @name) @define.type
    (const_spec (identifier) @name) @define.variable
    (var_spec (identifier) @name) @define.variable

    (call_expression function: (identifier) @calls)
    (call_expression function: (selector_expression operand: (_) @via field: (_) @calls))
    ; With one argument, a call of a generic function reads as a conversion.
    (type_conversion_expression type: (generic_type) @calls)
    (call_expression function: (index_expression operand: (identifier) @calls))
    (field_declaration !name type: (_) @extends)
    (interface_type (type_elem . [(type_identifier) (qualified_type) (generic_type)] @extends .))

    (func_literal) @block
    (parameter_declaration (identifier) @local type: (_) @type)
    (var_spec (identifier) @local type: (_) @type)
    (short_var_declaration left: (expression_list (identifier) @local))
    (short_var_declaration
      left: (expression_list . (identifier) @local .)
      right: (expression_list [(composite_literal type: (_) @type) (unary_expression (composite_literal type: (_) @type))]))
    (range_clause left: (expression_list (identifier) @local))

    (import_spec) @import`,
  detachedMethods: true,
  implicitInterfaces: true,
  imports(node) {
    const module = unquoted(fieldText(node, 'path') ?? '');
    const as = fieldText(node, 'name') ?? posix.basename(module.replace(/[/.]v\d+$/, ''));
    return [{ module, path: [], as: as === '.' ? '*' : as, role: 'private' }];
  },
  locate(module, _from, layout) {
    const found = layout.packageOf('go.mod', module);
    const files = found ? layout.filesIn(posix.join(found.folder, found.rest)) : [];
    return files.filter((file) => file.endsWith('.go') && !file.endsWith('_test.go'));
  },
  neighbours: (file, layout) =>
    layout.filesIn(posix.dirname(file)).filter((other) => layout.namespaceOf(other) === layout.namespaceOf(file)),
};
