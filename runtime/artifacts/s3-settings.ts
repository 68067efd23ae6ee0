import { createRequire } from 'node:module';
import { z } from 'zod';
import { RunchartError } from '../../machines/errors.ts';

export const s3SettingsSchema = z
  .strictObject({
    url: z
      .string()
      .regex(/^s3:\/\/[\w.-]+(\/[\w-][\w.-]*)*\/?$/, 'Expected s3://<bucket>, or s3://<bucket>/<prefix>')
      .overwrite((url) => url.replace(/\/$/, ''))
      .describe('s3://<bucket>, or s3://<bucket>/<prefix>.'),
    endpoint: z
      .url({ protocol: /^https?$/, error: 'Expected a URL that starts with https:// or http://' })
      .regex(/^[^?#@]*$/, 'Expected a URL with no query, fragment or credentials')
      .describe("The address of an S3 server other than Amazon's.")
      .optional(),
    region: z
      .string()
      .min(1)
      .describe("The bucket's region. Default: AWS_REGION, or us-east-1 with an endpoint.")
      .optional(),
  })
  .describe('The bucket that holds artifacts. Default: a folder in home.');

/** The engine looks for the package as it opens, so that no step does its work and then cannot store its files. */
export function requireS3Package(): void {
  try {
    createRequire(import.meta.url).resolve('@aws-sdk/client-s3');
  } catch {
    const remedy = 'Install it beside runchart: npm install @aws-sdk/client-s3';
    throw new RunchartError(
      'not-configured',
      `Artifacts on S3 need the optional package @aws-sdk/client-s3. ${remedy}`,
    );
  }
}
