import { defineConfig } from 'vite';

export default defineConfig({
  base: './',
  logLevel: 'warn',
  build: {
    outDir: '../../dist/api/console/static',
    emptyOutDir: true,
    // These are the first browser versions with `light-dark()`, which the themes use.
    cssTarget: ['chrome123', 'firefox120', 'safari17.5'],
    // Pages share classes, so a page that is opened by its address needs the styles of the others too.
    cssCodeSplit: false,
    // The editor's chunk is this large, and loads only with the editor.
    chunkSizeWarningLimit: 600,
    // The content security policy allows no font that is part of a stylesheet.
    assetsInlineLimit: 0,
    license: { fileName: 'licenses.md' },
    reportCompressedSize: false,
    rolldownOptions: { checks: { moduleLevelDirective: false, pluginTimings: false } },
  },
});
