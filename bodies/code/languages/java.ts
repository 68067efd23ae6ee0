import type { Language } from './language.ts';

export const java: Language = {
  grammar: 'java',
  extensions: ['.java'],
  query: `
    (package_declaration [(identifier) (scoped_identifier)] @namespace)
    (class_declaration name: (_) @name) @define.class
    (record_declaration name: (_) @name) @define.class
    (interface_declaration name: (_) @name) @define.interface
    (annotation_type_declaration name: (_) @name) @define.interface
    (enum_declaration name: (_) @name) @define.enum
    (method_declaration name: (_) @name) @define.method
    (constructor_declaration name: (_) @name) @define.constructor

    (method_invocation !object name: (_) @calls)
    (method_invocation object: (_) @via name: (_) @calls)
    (method_reference . (_) @via (identifier) @calls .)
    (object_creation_expression type: (_) @calls)
    (superclass (_) @extends)
    (extends_interfaces (type_list (_) @extends))
    (super_interfaces (type_list (_) @implements))

    (lambda_expression) @block
    (object_creation_expression (class_body) @object)
    (formal_parameter type: (_) @type name: (_) @local)
    (enhanced_for_statement type: (_) @type name: (_) @local)
    (local_variable_declaration type: (_) @type declarator: (variable_declarator name: (_) @local))
    (lambda_expression parameters: (identifier) @local)
    (inferred_parameters (identifier) @local)
    (field_declaration type: (_) @type declarator: (variable_declarator name: (_) @field))

    (import_declaration) @import`,
  self: ['this'],
  super: 'super',
  implicitSelf: true,
  imports(node) {
    const names = node.namedChildren.find(({ type }) => type.endsWith('identifier'))?.text.split('.') ?? [];
    // Only convention tells a package from a class, whose name starts with a capital.
    const firstClass = names.findIndex((name) => /^\p{Lu}/u.test(name));
    const path = firstClass < 0 ? [] : names.splice(firstClass);
    const as = node.lastNamedChild?.type === 'asterisk' ? '*' : path.at(-1);
    return [{ module: names.join('.'), path, as, role: 'private' }];
  },
  locate: (module, _from, layout) => layout.declaring(module, '.java'),
  neighbours: (file, layout) => layout.declaring(layout.namespaceOf(file), '.java'),
};
