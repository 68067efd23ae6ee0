import { posix } from 'node:path';
import type { Node } from 'web-tree-sitter';
import { type Imported, type Language, unquoted } from './language.ts';

const dotted =
  '[(unconditional_assignable_selector (identifier) @calls) (conditional_assignable_selector (identifier) @calls)]';
const applied = '(selector (argument_part))';
const constructing = (expression: string): string => `
    (${expression} (type_identifier) @calls . (type_arguments)? . (arguments))
    (${expression} (type_identifier) @via (identifier) @calls)`;

/** This grammar has no node for a call or a whole function: their parts stand side by side. */
export const dart: Language = {
  grammar: 'dart',
  extensions: ['.dart'],
  query: `
    (class_definition name: (_) @name) @define.class
    (extension_declaration name: (_) @name) @define.type
    (extension_type_declaration name: (_) @name) @define.type
    (mixin_declaration (identifier) @name) @define.trait
    (enum_declaration name: (_) @name) @define.enum
    (type_alias (type_identifier) @name . ["=" (type_parameters) (formal_parameter_list)]) @define.type
    (function_signature name: (_) @name) @define.function
    (getter_signature name: (_) @name) @define.function
    (setter_signature name: (_) @name) @define.function
    (constructor_signature (identifier) @name . (formal_parameter_list)) @define.constructor
    (constant_constructor_signature (identifier) @name . (formal_parameter_list)) @define.constructor
    (factory_constructor_signature (identifier) @name . (formal_parameter_list)) @define.constructor
    (redirecting_factory_constructor_signature (identifier) @name . (formal_parameter_list)) @define.constructor
    (static_final_declaration . (identifier) @name) @define.variable

    ((identifier) @calls . ${applied})
    ((_) @via . (selector ${dotted}) . ${applied})
    ((super) @via . ${dotted} . ${applied})
    (cascade_section (cascade_selector (identifier) @calls) @via . (argument_part))
    (cascade_section (_) @via . ${dotted} . (argument_part))
    ${['new_expression', 'const_object_expression'].map(constructing).join('')}
    (superclass (type_identifier) @extends)
    (mixins (type_identifier) @extends)
    (interfaces (type_identifier) @implements)

    (function_expression) @block
    (formal_parameter (identifier) @local)
    (formal_parameter (type_identifier) @type name: (_) @local)
    (initialized_variable_definition name: (_) @local)
    (initialized_variable_definition (type_identifier) @type name: (_) @local)
    (initialized_variable_definition name: (_) @local . (identifier) @type . ${applied} .)
    (declaration (type_identifier) @type (initialized_identifier_list (initialized_identifier . (identifier) @field)))

    [(import_specification) (library_export) (part_directive) (part_of_directive)] @import`,
  self: ['this'],
  super: 'super',
  implicitSelf: true,
  lastNode(signature) {
    const head =
      signature.parent && /^(method_signature|declaration)$/.test(signature.parent.type) ? signature.parent : signature;
    return head.nextNamedSibling?.type === 'function_body' ? head.nextNamedSibling : head;
  },
  imports,
  locate(module, from, layout) {
    if (!module.includes(':')) return layout.firstOf([posix.join(from, '..', module)]);
    const found = layout.packageOf('pubspec.yaml', module.replace(/^package:/, ''));
    return found ? layout.firstOf([posix.join(found.folder, 'lib', found.rest)]) : [];
  },
};

const roles: Record<string, Imported['role']> = { import_specification: 'private', part_of_directive: 'partOf' };

function imports(node: Node): Imported[] {
  const [uri] = node.descendantsOfType('uri');
  const prefix = node.namedChildren.find(({ type }) => type === 'identifier');
  const module = uri ? unquoted(uri.text) : node.lastNamedChild?.text;
  return module ? [{ module, path: [], as: prefix?.text ?? '*', role: roles[node.type] }] : [];
}
