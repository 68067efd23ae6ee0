CREATE TABLE "runchart"."audit" (
	"workspace" text NOT NULL,
	"id" uuid NOT NULL,
	"actor" text,
	"operation" text NOT NULL,
	"target" text,
	"details" text NOT NULL,
	"outcome" text NOT NULL,
	CONSTRAINT "audit_workspace_id_pk" PRIMARY KEY("workspace","id")
);
--> statement-breakpoint
CREATE TABLE "runchart"."pending_sign_ins" (
	"hash" text PRIMARY KEY NOT NULL,
	"code_verifier" text NOT NULL,
	"nonce" text NOT NULL,
	"return_to" text NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "runchart"."sessions" (
	"hash" text PRIMARY KEY NOT NULL,
	"name" text NOT NULL,
	"groups" text[] NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL
);
