CREATE TABLE "runchart"."notices" (
	"workspace" text NOT NULL,
	"id" bigint GENERATED ALWAYS AS IDENTITY (sequence name "runchart"."notices_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"url_env" text NOT NULL,
	"data" text NOT NULL,
	"attempts" integer DEFAULT 0 NOT NULL,
	"due_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"sender" uuid,
	CONSTRAINT "notices_id_workspace_pk" PRIMARY KEY("id","workspace")
);
--> statement-breakpoint
CREATE INDEX "notices_due" ON "runchart"."notices" USING btree ("url_env","due_at","id");