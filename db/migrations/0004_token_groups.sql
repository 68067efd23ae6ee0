ALTER TABLE "runchart"."tokens" ADD COLUMN "groups" text[] DEFAULT '{}' NOT NULL;--> statement-breakpoint
ALTER TABLE "runchart"."tokens" ADD COLUMN "expires_at" timestamp (3) with time zone;