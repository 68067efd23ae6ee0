import { posix } from 'node:path';
import type { Node } from 'web-tree-sitter';
import type { Layout } from '../linking/layout.ts';
import { fieldText, type Imported, type Language, unquoted } from './language.ts';

const aFunction = '[(arrow_function) (function_expression) (generator_function)]';

const shared = `
  (function_declaration name: (_) @name) @define.function
  (generator_function_declaration name: (_) @name) @define.function
  (class_declaration name: (_) @name) @define.class
  (method_definition name: [(property_identifier) (private_property_identifier)] @name) @define.method
  (variable_declarator name: (identifier) @name value: ${aFunction}) @define.function
  (variable_declarator name: (identifier) @name value: (class)) @define.class
  (pair key: (property_identifier) @name value: ${aFunction}) @define.method
  ((assignment_expression left: (member_expression) @test right: (function_expression name: (_) @name) @define.function)
    (#eq? @test "module.exports"))
  (class name: (_) @name) @define.class
  ((assignment_expression left: (member_expression) @name right: ${aFunction}) @define.function
    (#not-eq? @name "module.exports"))
  (variable_declarator name: (identifier) @name) @define.variable

  (call_expression function: (identifier) @calls)
  (call_expression function: (member_expression object: (_) @via property: (_) @calls))
  (new_expression constructor: (_) @calls)

  ${aFunction} @block
  [(object) (class)] @object
  (variable_declarator name: (identifier) @local value: (new_expression constructor: (_) @type))
  (assignment_expression
    left: (member_expression object: (this) property: (_) @field) right: (new_expression constructor: (_) @type))
  (arrow_function parameter: (_) @local)
  (for_in_statement left: (identifier) @local)
  (array_pattern (identifier) @local)
  (shorthand_property_identifier_pattern) @local

  [(import_statement) (export_statement)] @import
  ((assignment_expression left: (member_expression) @test right: [(identifier) (function_expression) (class)]) @import
    (#eq? @test "module.exports"))
  ((call_expression function: [(identifier) (import)] @test arguments: (arguments . (string))) @import
    (#any-of? @test "require" "import"))`;

const untyped = `
  (field_definition property: (_) @name value: ${aFunction}) @define.method
  (field_definition property: (_) @field value: (new_expression constructor: (_) @type))
  (class_heritage (_) @extends)
  (formal_parameters (identifier) @local)
  (assignment_pattern left: (identifier) @local)`;

const typed = `
  (abstract_class_declaration name: (_) @name) @define.class
  (interface_declaration name: (_) @name) @define.interface
  (enum_declaration name: (_) @name) @define.enum
  (type_alias_declaration name: (_) @name) @define.type
  (internal_module name: (_) @name) @define.module
  (function_signature name: (_) @name) @declare.function
  (method_signature name: (_) @name) @declare.method
  (abstract_method_signature name: (_) @name) @define.method
  (public_field_definition name: (_) @name value: ${aFunction}) @define.method

  (call_expression function: (await_expression (_) @calls))
  (extends_clause value: (_) @extends)
  (extends_type_clause type: (_) @extends)
  (implements_clause (_) @implements)

  (required_parameter pattern: (identifier) @local type: (type_annotation (_) @type)?)
  (optional_parameter pattern: (identifier) @local type: (type_annotation (_) @type)?)
  (required_parameter (accessibility_modifier) pattern: (identifier) @field type: (type_annotation (_) @type))
  (variable_declarator name: (identifier) @local type: (type_annotation (_) @type))
  (public_field_definition name: (_) @field type: (type_annotation (_) @type))
  (public_field_definition name: (_) @field value: (new_expression constructor: (_) @type))`;

/** A JSX tag in lower case is an HTML element, and not a component. */
const jsx = `
  ((jsx_opening_element name: (_) @calls) (#match? @calls "^[A-Z]|[.]"))
  ((jsx_self_closing_element name: (_) @calls) (#match? @calls "^[A-Z]|[.]"))`;

const common = { self: ['this'], super: 'super', imports, locate };

export const typescript: Language = {
  ...common,
  grammar: 'typescript',
  extensions: ['.ts', '.mts', '.cts'],
  query: shared + typed,
};
export const tsx: Language = { ...common, grammar: 'tsx', extensions: ['.tsx'], query: shared + typed + jsx };
export const javascript: Language = {
  ...common,
  grammar: 'javascript',
  extensions: ['.js', '.jsx', '.mjs', '.cjs'],
  query: shared + untyped + jsx,
};

function imports(node: Node): Imported[] {
  if (node.type === 'call_expression') return loaded(node);
  if (node.type === 'assignment_expression') return exportedAsDefault(node.childForFieldName('right'));
  const source = fieldText(node, 'source');
  if (source === undefined) return node.type === 'export_statement' ? exportAliases(node) : requiredByTypeScript(node);
  const module = unquoted(source);
  const named = node.descendantsOfType(['import_specifier', 'export_specifier']).map((each) => renamed(module, each));
  for (const whole of node.descendantsOfType(['namespace_import', 'namespace_export'])) {
    named.push({ module, path: [], as: whole.lastChild?.text });
  }
  const first = node.namedChildren.find(({ type }) => type === 'import_clause')?.firstChild;
  if (first?.type === 'identifier') named.push({ module, path: ['default'], as: first.text });
  return named.length > 0 ? named : [{ module, path: [], as: node.type === 'export_statement' ? '*' : undefined }];
}

function renamed(module: string, specifier: Node): Imported {
  const name = fieldText(specifier, 'name') ?? '';
  return { module, path: [name], as: fieldText(specifier, 'alias') ?? name };
}

/** Reads `export default a` and `export { a as b }`. */
function exportAliases(node: Node): Imported[] {
  const second = node.child(1);
  if (second?.type === 'export_clause') {
    const all = second.descendantsOfType('export_specifier').map((each) => renamed('', each));
    return all.filter(({ path, as }) => path[0] !== as).map((each) => ({ ...each, role: 'alias' }));
  }
  return exportedAsDefault(second?.type === 'default' ? second.nextNamedSibling : null);
}

function exportedAsDefault(value: Node | null): Imported[] {
  const name = value && (value.type === 'identifier' ? value.text : fieldText(value, 'name'));
  return name ? [{ module: '', path: [name], as: 'default', role: 'alias' }] : [];
}

function requiredByTypeScript(node: Node): Imported[] {
  return node.descendantsOfType('import_require_clause').map((clause) => ({
    module: unquoted(fieldText(clause, 'source') ?? ''),
    path: [],
    as: clause.firstChild?.text,
  }));
}

/** Reads `require('x')` and `await import('x')`, with the names that a declaration gives to the result. */
function loaded(call: Node): Imported[] {
  const module = unquoted(call.childForFieldName('arguments')?.firstNamedChild?.text ?? '');
  const member = call.parent?.type === 'member_expression' ? fieldText(call.parent, 'property') : undefined;
  const holder = member || call.parent?.type === 'await_expression' ? call.parent?.parent : call.parent;
  const path = member && holder?.type === 'variable_declarator' ? [member] : [];
  const name = holder?.type === 'variable_declarator' ? holder.childForFieldName('name') : null;
  if (name?.type !== 'object_pattern') return [{ module, path, as: name?.text }];
  return name.namedChildren
    .filter(({ type }) => type === 'pair_pattern' || type === 'shorthand_property_identifier_pattern')
    .map((part) => ({
      module,
      path: [...path, fieldText(part, 'key') ?? part.text],
      as: fieldText(part, 'value') ?? part.text,
    }));
}

const endings = ['.ts', '.tsx', '.js', '.jsx', '.mjs', '.cjs', '.d.ts'];

function locate(module: string, from: string, layout: Layout): string[] {
  const bases = basesOf(module, from, layout);
  // TypeScript's files are imported by the names that they will have once compiled.
  const sources = (base: string): string[] => [base.replace(/\.([cm]?)js(x?)$/, '.$1ts$2'), base.replace(/js$/, 'tsx')];
  return layout.firstOf(
    bases.flatMap((base) => [
      ...(/\.[cm]?jsx?$/.test(base) ? sources(base) : []),
      base,
      ...endings.map((ending) => base + ending),
      ...endings.map((ending) => posix.join(base, `index${ending}`)),
    ]),
  );
}

function basesOf(module: string, from: string, layout: Layout): string[] {
  if (module.startsWith('.')) return [posix.join(posix.dirname(from), module)];
  // By convention, `@/` and `~/` stand for the importing package's sources.
  const inPackage = /^[@~]\//.test(module)
    ? { folder: layout.manifestAbove('package.json', from)?.folder ?? '.', rest: module.slice(2) }
    : layout.packageOf('package.json', module);
  return inPackage ? ['src', '.'].map((top) => posix.join(inPackage.folder, top, inPackage.rest)) : [];
}
