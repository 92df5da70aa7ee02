"""The routes of the company's other departments."""

import re

from fastapi import FastAPI, HTTPException

from backoffice.company_records import KINDS, Offer, Record, Region, Reservation, SalesOrder, Shipment, Stock
from backoffice.keys import Key, answered, create, need
from backoffice.store import Records, Store

# The business says no. A 409 would mean that an earlier request with this key is still under way.
_REFUSED = 402
_BY_PATH = {kind.path: kind for kind in KINDS.values()}


def add_departments(app: FastAPI, store: Store) -> None:
    """After all other routes, since its last ones take any path."""
    _add_warehouse(app, store)

    @app.get("/regions/{region_id}")
    def get_region(region_id: str) -> Region:
        if not re.fullmatch(r"R-\d\d", region_id):
            raise HTTPException(422, f"A region's id is like R-01, and this is '{region_id}'")
        with store.transaction() as records:
            return need(records, Region, region_id)

    @app.post("/offers/{offer_id}/taken")
    def take_offer(offer_id: str, key: Key) -> Offer:
        with store.transaction() as records:
            offer = need(records, Offer, offer_id)
            if offer.taken not in (None, key):
                raise HTTPException(_REFUSED, "One of those times was already chosen")
            records.put(offer_id, offer := offer.model_copy(update={"taken": key}))
            return offer

    for kind in KINDS.values():
        if kind.prefix:
            _add_creation(app, store, kind)

    @app.get("/{records}", response_model=None)
    def list_records(records: str, owner: str | None = None) -> list[Record]:
        with store.transaction() as stored:
            return stored.all(_kind(records)) if owner is None else stored.owned(_kind(records), owner.casefold())

    @app.get("/{records}/{id}", response_model=None)
    def get_record(records: str, id: str) -> Record:
        with store.transaction() as stored:
            return need(stored, _kind(records), id)


def _kind(path: str) -> type[Record]:
    if f"/{path}" not in _BY_PATH:
        raise HTTPException(404)
    return _BY_PATH[f"/{path}"]


def _add_creation(app: FastAPI, store: Store, kind: type[Record]) -> None:
    @app.post(kind.path, name=f"create{kind.__name__}", response_model=None)
    def create_record(record: kind, key: Key) -> Record:  # type: ignore[valid-type]
        with store.transaction() as records:
            return answered(records, kind, key) or _created(records, key, kind.prefix or "", record)


def _created(records: Records, key: str, prefix: str, record: Record) -> Record:
    record.id = f"{prefix}-{records.next_number()}"
    return create(records, key, record.id, record, record.owner)


def _add_warehouse(app: FastAPI, store: Store) -> None:
    def move(records: Records, lines: dict[str, int], sign: int) -> None:
        for sku, quantity in lines.items():
            stock = need(records, Stock, sku)
            stock.available += sign * quantity
            if stock.available < 0:
                raise HTTPException(_REFUSED, f"There is not enough of {sku}")
            records.put(sku, stock)

    @app.post("/reservations", response_model=Reservation)
    def reserve(reservation: Reservation, key: Key) -> Record:
        """All of its lines, or none."""
        with store.transaction() as records:
            if earlier := answered(records, Reservation, key):
                return earlier
            move(records, reservation.lines, -1)
            return _created(records, key, "RS", reservation)

    @app.delete("/reservations/{reservation_id}")
    def release(reservation_id: str) -> Reservation:
        with store.transaction() as records:
            reservation = need(records, Reservation, reservation_id)
            if reservation.status == "shipped":
                raise HTTPException(_REFUSED, "It has been shipped")
            if reservation.status == "held":
                move(records, reservation.lines, 1)
                records.put(reservation_id, reservation := reservation.model_copy(update={"status": "released"}))
            return reservation

    @app.post("/shipments", response_model=Shipment)
    def ship(shipment: Shipment, key: Key) -> Record:
        with store.transaction() as records:
            if earlier := answered(records, Shipment, key):
                return earlier
            order = need(records, SalesOrder, shipment.order_id)
            reservation = need(records, Reservation, shipment.reservation_id)
            if (order.status, reservation.status) != ("open", "held"):
                raise HTTPException(_REFUSED, f"The order is {order.status}, and its stock is {reservation.status}")
            if order.address.startswith("PO Box"):
                raise HTTPException(_REFUSED, "The carrier does not deliver to a PO box")
            for record in (order, reservation):
                records.put(record.id, record.model_copy(update={"status": "shipped"}))
            return _created(records, key, "SH", shipment)
