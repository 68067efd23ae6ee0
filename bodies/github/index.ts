// The entry `runchart/plugins/github`, for plugins that use its body or events, and so require it.
export { githubPlugin } from './plugin.ts';
