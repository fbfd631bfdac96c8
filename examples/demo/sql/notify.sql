-- PostgreSQL only. A trigger tells the replicas of every change, whoever makes it.

CREATE FUNCTION notify_methods_changed() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NOTIFY methods_changed;
    RETURN NULL;
END $$;

CREATE TRIGGER methods_changed AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON methods
    FOR EACH STATEMENT EXECUTE FUNCTION notify_methods_changed();
