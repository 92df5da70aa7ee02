"""One payment through each real HTTP client, and a provider that all of them can talk to."""

import json
import threading
import time
import urllib.request
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import aiohttp
import boto3
import botocore.config
import httpx
import httpx2
import requests
import stripe

_NO_TLS = httpx.create_ssl_context(verify=False)


class Provider(ThreadingHTTPServer):
    """Each POST takes the next fate: a status (nothing is booked), or "ok", "drop" or "303" (it is booked).

    "slow:SECONDS" books it late. A GET is answered with `page`.
    """

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        self.fates, self.page, self.posts, self.booked = deque(), 200, [], 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.posts.append(self.headers.get("Idempotency-Key"))
        fate, _, seconds = str(self.server.fates.popleft() if self.server.fates else "ok").partition(":")
        time.sleep(float(seconds or 0))
        self.server.booked += fate in ("ok", "drop", "303", "slow")
        self.close_connection |= fate == "drop"
        if fate != "drop":
            self._reply(int(fate) if fate.isdigit() else 200)

    do_PUT = do_POST

    def do_GET(self):
        self._reply(self.server.page)

    def _reply(self, status):
        body = json.dumps({"id": "re_1"} if status < 400 else {"error": {"message": "No."}, "__type": "No"}).encode()
        with suppress(OSError):
            self.send_response(status)
            for name, value in {"Content-Length": len(body), "Content-Type": "application/json"}.items():
                self.send_header(name, value)
            self.send_header("Location", "/receipt?token=hush")
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


def by_urllib(url):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    return json.load(opener.open(f"{url}/pay?card=4242", data=b"{}"))["id"]


def by_requests(url):
    reply = requests.post(f"{url}/pay?card=4242", json={})
    reply.raise_for_status()
    return reply.json()["id"]


def by_requests_unchecked(url):
    return requests.post(f"{url}/pay", json={}).json()["id"]


def by_httpx(url):
    return httpx.post(f"{url}/pay", json={}, follow_redirects=True, verify=_NO_TLS).raise_for_status().json()["id"]


async def by_async_httpx(url):
    async with httpx.AsyncClient(follow_redirects=True, verify=_NO_TLS) as client:
        return (await client.post(f"{url}/pay", json={})).raise_for_status().json()["id"]


async def by_async_httpx2(url):
    async with httpx2.AsyncClient(follow_redirects=True, verify=_NO_TLS) as client:
        return (await client.post(f"{url}/pay", json={})).raise_for_status().json()["id"]


async def by_aiohttp(url):
    async with aiohttp.ClientSession(raise_for_status=True) as session, session.post(f"{url}/pay", json={}) as reply:
        return (await reply.json())["id"]


def by_stripe(url, retries=0):
    client = stripe.StripeClient("sk_test_local", base_addresses={"api": url}, max_network_retries=retries)
    return client.v1.refunds.create({"charge": "ch_1"}).id


def by_boto3(url, retries=0):
    config = botocore.config.Config(retries={"total_max_attempts": retries + 1}, proxies={})
    keys = {"aws_access_key_id": "local", "aws_secret_access_key": "local"}
    client = boto3.client("dynamodb", "us-east-1", endpoint_url=url, config=config, **keys)
    client.put_item(TableName="payments", Item={"id": {"S": "1"}})
    return "re_1"


FOLLOW_REDIRECTS = [by_urllib, by_requests, by_httpx, by_async_httpx, by_async_httpx2, by_aiohttp]
ALL = [*FOLLOW_REDIRECTS, by_requests_unchecked, by_stripe, by_boto3]
