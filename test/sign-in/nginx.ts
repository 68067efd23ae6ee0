import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { delimiter, join } from 'node:path';

export const noNginx = "nginx is not on the PATH or in /usr/sbin. Debian's package is called nginx-light.";

export function findNginx(): string | undefined {
  const folders = [...(process.env.PATH ?? '').split(delimiter).filter(Boolean), '/usr/sbin'];
  return folders.map((folder) => join(folder, 'nginx')).find(existsSync);
}

export async function freePort(): Promise<number> {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Serves the nodes in turn below `/pipelines/`, set up as the manual says. Gives a function that stops it. */
export function startNginx(folder: string, port: number, nodeUrls: string[]): () => Promise<unknown> {
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path ${folder};`);
  const config = `
    daemon off; master_process off; pid nginx.pid;
    events {}
    http {
      access_log off; ${temporary.join(' ')}
      upstream runchart { ${nodeUrls.map((url) => `server ${new URL(url).host};`).join(' ')} }
      server {
        listen 127.0.0.1:${port};
        location /pipelines/ {
          proxy_pass http://runchart/;
          proxy_http_version 1.1;
          client_max_body_size 0;
          add_header X-Node $upstream_addr always;
        }
      }
    }`;
  writeFileSync(join(folder, 'nginx.conf'), config);
  const child = spawn(findNginx(), ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr'], { stdio: 'inherit' });
  const exited = once(child, 'exit');
  return () => {
    child.kill();
    return exited;
  };
}
