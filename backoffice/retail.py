"""The shop's front: customers, products, and changes to orders. It checks little, and trusts its callers."""

from collections.abc import Callable
from decimal import Decimal
from typing import Annotated, Literal

from fastapi import Body, FastAPI, HTTPException

from backoffice.keys import Key, answered, create, need
from backoffice.records import Address, Customer, Order, Payment, Product, Purchase, PurchasedItem
from backoffice.store import Records, Store

Ids = Annotated[list[str], Body()]
Method = Annotated[str, Body()]
Change = Callable[[Records, Purchase], None]


def add_retail(app: FastAPI, store: Store) -> None:
    @app.get("/customers")
    def find_customer(email: str = "", first_name: str = "", last_name: str = "", zip: str = "") -> str:
        """By email, or else by name and postal code."""
        with store.transaction() as records:
            for each in records.all(Customer):
                known = [each.email] if email else [each.name.first_name, each.name.last_name, each.address.zip]
                asked = [email] if email else [first_name, last_name, zip]
                if [part.casefold() for part in known] == [part.strip().casefold() for part in asked]:
                    return each.id
        raise HTTPException(404, "There is no such customer")

    @app.get("/customers/{customer_id}")
    def get_customer(customer_id: str) -> Customer:
        with store.transaction() as records:
            return need(records, Customer, customer_id)

    @app.put("/customers/{customer_id}/address")
    def set_customer_address(customer_id: str, address: Address) -> Customer:
        with store.transaction() as records:
            records.put(
                customer_id, moved := need(records, Customer, customer_id).model_copy(update={"address": address})
            )
            return moved

    @app.get("/products")
    def list_products() -> dict[str, str]:
        with store.transaction() as records:
            return {each.name: each.product_id for each in records.all(Product)}

    @app.get("/products/{product_id}")
    def get_product(product_id: str) -> Product:
        with store.transaction() as records:
            return need(records, Product, product_id)

    @app.get("/purchases/{order_id}")
    def get_purchase(order_id: str) -> Purchase:
        with store.transaction() as records:
            return need(records, Purchase, order_id)

    @app.get("/retail")
    def get_retail_state() -> dict[str, Customer | Purchase]:
        """Every customer and purchase, by id."""
        with store.transaction() as records:
            return {**{c.id: c for c in records.all(Customer)}, **{p.order_id: p for p in records.all(Purchase)}}

    _add_changes(app, store)


def _add_changes(app: FastAPI, store: Store) -> None:
    def changed(order_id: str, key: str, status: str, change: Change) -> Purchase:
        with store.transaction() as records:
            if earlier := answered(records, Purchase, key):
                return earlier
            purchase = need(records, Purchase, order_id)
            if purchase.status != status:
                raise HTTPException(422, f"{order_id} is {purchase.status}")
            change(records, purchase)
            order = need(records, Order, order_id)
            records.put(order_id, order.model_copy(update={"status": purchase.status}))
            return create(records, key, order_id, purchase, purchase.user_id)

    @app.post("/purchases/{order_id}/cancel")
    def cancel_purchase(order_id: str, key: Key, reason: Annotated[str, Body(embed=True)]) -> Purchase:
        def change(records: Records, purchase: Purchase) -> None:
            left = need(records, Order, order_id)
            _book(records, purchase, purchase.paid_with, left.refunded - left.charged)
            purchase.status, purchase.request = "cancelled", {"reason": reason}

        return changed(order_id, key, "pending", change)

    @app.post("/purchases/{order_id}/address")
    def change_address(order_id: str, key: Key, address: Address) -> Purchase:
        return changed(order_id, key, "pending", lambda _, purchase: setattr(purchase, "address", address))

    @app.post("/purchases/{order_id}/payment")
    def change_payment(order_id: str, key: Key, payment_method_id: Annotated[str, Body(embed=True)]) -> Purchase:
        def change(records: Records, purchase: Purchase) -> None:
            former, amount = purchase.paid_with, purchase.total
            _book(records, purchase, payment_method_id, amount)
            _book(records, purchase, former, -amount)

        return changed(order_id, key, "pending", change)

    @app.post("/purchases/{order_id}/items")
    def change_items(order_id: str, key: Key, item_ids: Ids, new_item_ids: Ids, payment_method_id: Method) -> Purchase:
        def change(records: Records, purchase: Purchase) -> None:
            before, purchase.items = purchase.total, _swapped(records, purchase, item_ids, new_item_ids)
            _book(records, purchase, payment_method_id, purchase.total - before)
            purchase.status = "pending (item modified)"
            order = need(records, Order, order_id)
            for line, item in zip(order.items, purchase.items, strict=True):
                line.variant_id, line.price = item.item_id, item.price
            records.put(order_id, order)

        return changed(order_id, key, "pending", change)

    @app.post("/purchases/{order_id}/return")
    def request_return(order_id: str, key: Key, item_ids: Ids, payment_method_id: Method) -> Purchase:
        def change(records: Records, purchase: Purchase) -> None:
            purchase.status = "return requested"
            purchase.request = {"item_ids": sorted(item_ids), "payment_method_id": payment_method_id}

        return changed(order_id, key, "delivered", change)

    @app.post("/purchases/{order_id}/exchange")
    def request_exchange(
        order_id: str, key: Key, item_ids: Ids, new_item_ids: Ids, payment_method_id: Method
    ) -> Purchase:
        def change(records: Records, purchase: Purchase) -> None:
            total = sum(item.price for item in _swapped(records, purchase, item_ids, new_item_ids))
            purchase.status = "exchange requested"
            purchase.request = {"item_ids": sorted(item_ids), "new_item_ids": sorted(new_item_ids)}
            purchase.request |= {"payment_method_id": payment_method_id, "difference": str(total - purchase.total)}

        return changed(order_id, key, "delivered", change)


def _swapped(records: Records, purchase: Purchase, old_ids: list[str], new_ids: list[str]) -> list[PurchasedItem]:
    pairs, items = list(zip(old_ids, new_ids, strict=False)), []
    for item in purchase.items:
        if pair := next((each for each in pairs if each[0] == item.item_id), None):
            pairs.remove(pair)
            if (variant := need(records, Product, item.product_id).variants.get(pair[1])) is None:
                raise HTTPException(422, f"{pair[1]} is no variant of {item.name}")
            item = item.model_copy(update={"item_id": pair[1], "price": variant.price, "options": variant.options})
        items.append(item)
    return items


def _book(records: Records, purchase: Purchase, method_id: str, amount: Decimal) -> None:
    """Charge an amount, or refund a negative one. Complaints see it too, so nothing is refunded twice."""
    customer, order = need(records, Customer, purchase.user_id), need(records, Order, purchase.order_id)
    if (method := customer.payment_methods.get(method_id)) is None:
        raise HTTPException(422, f"{customer.id} has no payment method {method_id}")
    if method.balance is not None:
        if (balance := method.balance - amount) < 0:
            raise HTTPException(402, "Insufficient funds")
        method.balance = balance
    kind: Literal["payment", "refund"] = "payment" if amount > 0 else "refund"
    purchase.payment_history.append(Payment(transaction_type=kind, amount=abs(amount), payment_method_id=method_id))
    order.charged += max(amount, Decimal(0))
    order.refunded += max(-amount, Decimal(0))
    records.put(customer.id, customer)
    records.put(order.id, order)
