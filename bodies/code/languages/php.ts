import { posix } from 'node:path';
import type { Node } from 'web-tree-sitter';
import { fieldText, type Imported, type Language } from './language.ts';

const aName = '[(name) (qualified_name)]';

export const php: Language = {
  grammar: 'php',
  extensions: ['.php'],
  query: `
    (namespace_definition name: (_) @namespace)
    (class_declaration name: (_) @name) @define.class
    (interface_declaration name: (_) @name) @define.interface
    (trait_declaration name: (_) @name) @define.trait
    (enum_declaration name: (_) @name) @define.enum
    (function_definition name: (_) @name) @define.function
    (method_declaration name: (_) @name) @define.method
    (const_element . (name) @name) @define.variable

    (function_call_expression function: ${aName} @calls)
    (member_call_expression object: (_) @via name: (name) @calls)
    (nullsafe_member_call_expression object: (_) @via name: (name) @calls)
    (scoped_call_expression scope: (_) @via name: (name) @calls)
    (object_creation_expression ${aName} @calls)
    (base_clause ${aName} @extends)
    (use_declaration ${aName} @extends)
    (class_interface_clause ${aName} @implements)

    [(anonymous_function) (arrow_function)] @block
    (anonymous_class) @object
    (simple_parameter type: (_)? @type name: (_) @local)
    (assignment_expression left: (variable_name) @local)
    (assignment_expression left: (variable_name) @local right: (object_creation_expression ${aName} @type))
    (property_declaration type: (_) @type (property_element name: (variable_name (name) @field)))
    (property_promotion_parameter type: (_) @type name: (variable_name (name) @field))

    (namespace_use_clause) @import
    [(require_expression) (require_once_expression) (include_expression) (include_once_expression)] @import`,
  self: ['$this', 'self', 'static'],
  super: 'parent',
  /** A fully qualified name keeps its namespace in one piece, so `\A\B\C` becomes `\A\B` and `C`. */
  split(text) {
    const last = text.lastIndexOf('\\');
    if (last < 0 || !/^[\p{ID_Continue}\\]+$/u.test(text)) return undefined;
    return text.startsWith('\\') ? [text.slice(0, last) || '\\', text.slice(last + 1)] : text.split('\\');
  },
  imports: (node) => (node.type === 'namespace_use_clause' ? [used(node)] : included(node)),
  locate: (module, from, layout) =>
    module.endsWith('.php')
      ? layout.firstOf([posix.join(from, '..', module)])
      : layout.declaring(module.slice(1), '.php'),
  locateRoot: (name, from, layout) =>
    layout.declaring(name.startsWith('\\') ? name.slice(1) : `${layout.namespaceOf(from)}\\${name}`, '.php'),
  submodule: (name, parent, layout) => layout.declaring(`${layout.namespaceOf(parent)}\\${name}`, '.php'),
  neighbours: (file, layout) => layout.declaring(layout.namespaceOf(file), '.php'),
  globals: (layout) => layout.declaring('', '.php'),
};

function used(clause: Node): Imported {
  const group = clause.parent?.type === 'namespace_use_group' ? clause.parent.previousNamedSibling?.text : '';
  const names = `${group}\\${clause.firstNamedChild?.text}`.split('\\').filter(Boolean);
  const name = names.pop() ?? '';
  return { module: `\\${names.join('\\')}`, path: [name], as: fieldText(clause, 'alias') ?? name, role: 'private' };
}

/** Returns the last piece of text in an expression such as `require __DIR__ . '/a.php'`. */
function included(node: Node): Imported[] {
  const module = node.descendantsOfType('string_content').at(-1)?.text;
  return module?.endsWith('.php') ? [{ module, path: [] }] : [];
}
