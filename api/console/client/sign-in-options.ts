/** What the server tells the console about signing in, as JSON in a `<meta>` element of its page. */
export interface SignInOptions {
  /** Where single sign-on begins, if the server has it. */
  singleSignOnUrl?: string;
  /** Whether a host service recognises its users by itself. */
  byHost?: boolean;
  /** Why the sign-in that led to this page failed. */
  refusal?: string;
}

export const signInMetaName = 'runchart-sign-in';
