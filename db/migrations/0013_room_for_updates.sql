-- One statement updates many runs that share a page. With room there for their new versions, no index has to change.
ALTER TABLE "runchart"."runs" SET (fillfactor = 50);
