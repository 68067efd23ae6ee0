import { posix } from 'node:path';
import type { Node } from 'web-tree-sitter';
import type { Layout } from '../linking/layout.ts';
import { fieldText, type Imported, type Language } from './language.ts';

export const python: Language = {
  grammar: 'python',
  extensions: ['.py', '.pyi'],
  query: `
    (class_definition name: (_) @name) @define.class
    (function_definition name: (_) @name) @define.function
    (assignment left: (identifier) @name) @define.variable

    (call function: (identifier) @calls)
    (call function: (attribute object: (_) @via attribute: (_) @calls))
    (class_definition superclasses: (argument_list [(identifier) (attribute) (subscript)] @extends))

    (lambda) @block
    (parameters (identifier) @local)
    (lambda_parameters (identifier) @local)
    (default_parameter name: (_) @local)
    (typed_parameter (identifier) @local type: (_) @type)
    (typed_default_parameter name: (_) @local type: (_) @type)
    (assignment left: (identifier) @local right: (call function: (_) @type))
    ((assignment left: (attribute object: (_) @test attribute: (_) @field) right: (call function: (_) @type))
      (#eq? @test "self"))
    (for_statement left: (identifier) @local)
    (pattern_list (identifier) @local)
    (as_pattern_target) @local

    [(import_statement) (import_from_statement)] @import`,
  self: ['self', 'cls'],
  super: 'super()',
  imports,
  locate,
  submodule: (name, parent, layout) =>
    posix.basename(parent).startsWith('__init__.') ? moduleAt(posix.join(parent, '..', name), layout) : [],
};

function imports(node: Node): Imported[] {
  const module = fieldText(node, 'module_name');
  const names = node.childrenForFieldName('name');
  if (module !== undefined && names.length === 0) return [{ module, path: [], as: '*' }];
  return names.flatMap((each): Imported[] => {
    const [name, alias] = [fieldText(each, 'name') ?? each.text, fieldText(each, 'alias')];
    if (module !== undefined) return [{ module, path: [name], as: alias ?? name }];
    const [top = name] = name.split('.');
    if (alias || top === name) return [{ module: name, path: [], as: alias ?? name }];
    // `import a.b` gives a name to `a`.
    return [
      { module: name, path: [] },
      { module: top, path: [], as: top, role: 'alias' },
    ];
  });
}

function moduleAt(base: string, layout: Layout): string[] {
  return layout.firstOf([
    posix.join(base, '__init__.py'),
    `${base}.py`,
    posix.join(base, '__init__.pyi'),
    `${base}.pyi`,
  ]);
}

function locate(module: string, from: string, layout: Layout): string[] {
  const dots = module.search(/[^.]|$/);
  const path = module.slice(dots).replaceAll('.', '/');
  if (dots > 0) return moduleAt(posix.join(from, '../'.repeat(dots), path), layout);
  // The search path is unknown. It may hold any folder above the file that is not a package, or that folder's `src`.
  for (const folder of layout.foldersAbove(from)) {
    if (layout.firstOf([posix.join(folder, '__init__.py')]).length > 0) continue;
    const found = ['.', 'src'].flatMap((top) => moduleAt(posix.join(folder, top, path), layout));
    if (found.length > 0) return found;
  }
  return [];
}
