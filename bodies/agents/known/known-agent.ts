/** Describes a coding agent that Runchart has been tested with. */
export interface KnownAgent {
  name: string;
  /** A harness's command is recognised by this program's name, or by the npm package that it comes in. */
  program: string;
  package: string;
  /** The agent calls these hosts for its model and to renew its sign-in. */
  apiHosts: readonly string[];
  /** Each of these variables can hold the URL of another server for its model. */
  baseUrlVariables: readonly string[];
  /** These files hold its sign-in and the settings that choose it. They are relative to `HOME`, and may be missing. */
  signInPaths: readonly string[];
}
