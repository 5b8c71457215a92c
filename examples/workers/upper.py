"""A worker process: it answers each request with the same text in capitals."""

import json
import os
import struct
import sys

# The frames move to descriptors of their own, where no print, C library or subprocess can touch them.
requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
sys.stdout = sys.stderr
extended: bool = os.environ["ROOTMESH_WORKER"] == "2"


def receive() -> bytes:
    head = requests.read(4)
    if not head:
        sys.exit()
    return requests.read(struct.unpack("<I", head)[0])


def send(status: int, body: bytes) -> None:
    replies.write(struct.pack("<BI", status, len(body)) + body)
    replies.flush()


# Load models and libraries here, before the first read.
while True:
    payload: bytes = receive()
    if extended:
        job = json.loads(receive())
        print("attempt", job["attempt"], "of", job["uid"], "may last until", job["deadline"])
        send(4, struct.pack("<QQ", 0, len(payload)))  # Progress: none of these bytes is done.
    try:
        send(0, payload.decode().upper().encode())
    except UnicodeDecodeError as error:
        send(3 if extended else 1, str(error).encode())
