-- Written in the SQL that SQLite and PostgreSQL share.

CREATE TABLE stock (
    sku       TEXT PRIMARY KEY,
    name      TEXT NOT NULL,
    available BIGINT NOT NULL CHECK (available >= 0)
);

CREATE TABLE orders (
    number   TEXT PRIMARY KEY,
    owner    TEXT NOT NULL,
    sku      TEXT NOT NULL REFERENCES stock,
    quantity BIGINT NOT NULL,
    status   TEXT NOT NULL
);

CREATE TABLE order_counter (last_number BIGINT NOT NULL);

-- What the dispatcher can run. Each row is also a tool.
CREATE TABLE methods (
    id          TEXT PRIMARY KEY,
    name        TEXT NOT NULL UNIQUE,
    description TEXT NOT NULL,
    body_schema TEXT NOT NULL,
    effect      TEXT NOT NULL DEFAULT 'write' CHECK (effect IN ('read', 'write', 'destroy'))
);

INSERT INTO stock VALUES
    ('KETTLE-1', 'Stovetop kettle', 42),
    ('MUG-2', 'Stoneware mug', 180),
    ('GRINDER-3', 'Hand coffee grinder', 0);

INSERT INTO orders VALUES
    ('ORD-1001', 'alice', 'KETTLE-1', 1, 'open'),
    ('ORD-1002', 'alice', 'MUG-2', 4, 'shipped'),
    ('ORD-1003', 'bob', 'MUG-2', 2, 'open');

INSERT INTO order_counter VALUES (1003);

INSERT INTO methods VALUES
    ('e91b3c7f-0d2a-48e5-b6f4-5a1c9d8e2b07', 'assign_courier', 'Assigns a courier to an order.',
     '{"type": "object",
       "properties": {"orderNumber": {"type": "string"}, "courierCode": {"type": "string"}},
       "required": ["orderNumber", "courierCode"]}',
     'destroy'),
    ('4c8a52d1-7b3e-4f90-a2c6-d05e81f7394a', 'check_delivery_area',
     'Checks whether parcels can be delivered to a postal code.',
     '{"type": "object",
       "properties": {"postalCode": {"type": "string"}},
       "required": ["postalCode"]}',
     'read'),
    ('a7f06e34-95c1-4d28-8b7a-3e62c4d1f580', 'add_gift_note',
     'Adds a gift message to the packing slip of an order.',
     '{"type": "object",
       "properties": {"orderNumber": {"type": "string"}, "message": {"type": "string", "maxLength": 200}},
       "required": ["orderNumber", "message"]}',
     'write');
