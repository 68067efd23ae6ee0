import { posix } from 'node:path';
import type { Node } from 'web-tree-sitter';
import type { Layout } from '../linking/layout.ts';
import { fieldText, type Language } from './language.ts';

export const rust: Language = {
  grammar: 'rust',
  extensions: ['.rs'],
  query: `
    (function_item name: (_) @name) @define.function
    (function_signature_item name: (_) @name) @define.function
    (struct_item name: (_) @name) @define.struct
    (union_item name: (_) @name) @define.struct
    (enum_item name: (_) @name) @define.enum
    (trait_item name: (_) @name) @define.trait
    (source_file (type_item name: (_) @name) @define.type)
    (mod_item body: (_ (type_item name: (_) @name) @define.type))
    (mod_item name: (_) @name body: (_)) @define.module
    (macro_definition name: (_) @name) @define.macro
    (const_item name: (_) @name) @define.variable
    (static_item name: (_) @name) @define.variable
    (impl_item type: (_) @name) @reopen

    (call_expression function: [(identifier) (scoped_identifier)] @calls)
    (call_expression function: (field_expression value: (_) @via field: (_) @calls))
    (generic_function function: [(identifier) (scoped_identifier)] @calls)
    (generic_function function: (field_expression value: (_) @via field: (_) @calls))
    (macro_invocation macro: (_) @calls.macro)
    (impl_item trait: (_) @implements)
    (trait_item bounds: (trait_bounds [(type_identifier) (scoped_type_identifier) (generic_type)] @extends))

    (closure_expression) @block
    (parameter pattern: (identifier) @local type: (_) @type)
    (let_declaration pattern: (identifier) @local type: (_)? @type)
    (closure_parameters (identifier) @local)
    (for_expression pattern: (identifier) @local)
    (tuple_pattern (identifier) @local)
    (tuple_struct_pattern "(" (identifier) @local)

    (use_declaration) @import`,
  self: ['self', 'Self'],
  detachedMethods: true,
  imports(node) {
    const tree = node.childForFieldName('argument');
    return (tree ? used(tree, []) : []).map(({ path, as }) => {
      // From a module that is written inside the file, `super` is still that file.
      const inner = path[0] === 'super' && node.parent?.parent?.type === 'mod_item';
      const [module = '', ...rest] = inner ? ['self', ...path.slice(1)] : path;
      return { module, path: rest, as };
    });
  },
  locate,
  locateRoot: locate,
  submodule,
};

/** Flattens `a::{b, c::*}`. */
function used(node: Node, prefix: string[]): { path: string[]; as?: string }[] {
  const below = (text = ''): string[] => [...prefix, ...(text.match(/[^\s:*]+/g) ?? [])];
  if (node.type === 'use_wildcard') return [{ path: below(node.text), as: '*' }];
  if (node.type === 'use_list') return node.namedChildren.flatMap((each) => (each.isExtra ? [] : used(each, prefix)));
  const list = node.childForFieldName('list');
  if (list) return used(list, below(fieldText(node, 'path')));
  const alias = fieldText(node, 'alias');
  const written = alias === undefined ? node.text : fieldText(node, 'path');
  const path = written === 'self' && prefix.length > 0 ? prefix : below(written);
  return [{ path, as: alias ?? path.at(-1) }];
}

const ownsItsFolder = (file: string): boolean => /(^|\/)(mod|lib|main)\.rs$/.test(file);

function moduleAt(base: string, layout: Layout): string[] {
  return layout.firstOf([`${base}.rs`, ...['mod.rs', 'lib.rs', 'main.rs'].map((name) => posix.join(base, name))]);
}

function submodule(name: string, parent: string, layout: Layout): string[] {
  const folder = ownsItsFolder(parent) ? posix.dirname(parent) : parent.slice(0, -'.rs'.length);
  return moduleAt(posix.join(folder, name === 'super' ? '..' : name), layout);
}

function locate(module: string, from: string, layout: Layout): string[] {
  if (module === 'self') return [from];
  if (module === 'crate') {
    const roots = layout
      .foldersAbove(from)
      .flatMap((folder) => ['lib.rs', 'main.rs'].map((name) => posix.join(folder, name)));
    return layout.firstOf(roots);
  }
  const own = submodule(module, from, layout);
  const crate = layout.packageOf('Cargo.toml', module);
  return own.length === 0 && crate ? layout.firstOf([posix.join(crate.folder, 'src/lib.rs')]) : own;
}
