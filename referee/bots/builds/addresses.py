"""Looking up host names, and deciding whether an IP address is on this machine or its local network."""

import socket
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

import psutil

# This list is narrower than "not is_global", which also covers the ranges for examples and benchmarks.
# Transparent proxies and package caches answer for public names from those ranges.
_LOCAL_RANGES = [
    ip_network(text)
    for text in (
        "0.0.0.0/8",  # a connection to 0.0.0.0 reaches this machine
        "10.0.0.0/8",
        "100.64.0.0/10",  # shared within a provider's network, or a VPN
        "127.0.0.0/8",
        "169.254.0.0/16",
        "172.16.0.0/12",
        "192.0.0.0/24",
        "192.168.0.0/16",
        "224.0.0.0/3",  # multicast, reserved and broadcast
        "::/8",  # with :: and ::1
        "fc00::/7",
        "fe80::/9",  # link-local and site-local
        "ff00::/8",
    )
]
_NAT64 = IPv6Network("64:ff9b::/96")


def resolve(host: str, port: int) -> list[str]:
    """Look up the addresses of a host, best first. Raises OSError if it has none."""
    answers = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return [str(socket_address[0]) for *_, socket_address in answers]


def is_local(text: str) -> bool:
    """Return whether this IP address is private, or is on a network that this machine is attached to."""
    address = ip_address(text)
    attached = _attached_networks()
    if any(address in network for network in attached):
        return True
    destination = _embedded_ipv4(address) or address
    return any(destination in network for network in (*_LOCAL_RANGES, *attached))


def _embedded_ipv4(address: IPv4Address | IPv6Address) -> IPv4Address | None:
    """Return the IPv4 address that an IPv6 address leads to, if it is of such a kind."""
    if isinstance(address, IPv4Address):
        return None
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour


def _attached_networks() -> list[IPv4Network | IPv6Network]:
    """List the networks of this machine's interfaces. They may have public addresses, and may change."""
    networks = []
    for interface_addresses in psutil.net_if_addrs().values():
        for assigned in interface_addresses:
            if assigned.family not in (socket.AF_INET, socket.AF_INET6):
                continue
            address = ip_address(assigned.address.partition("%")[0])  # an IPv6 address may end in %eth0
            if assigned.netmask:
                prefix_length = int(ip_address(assigned.netmask)).bit_count()
            else:
                prefix_length = address.max_prefixlen
            networks.append(ip_network(f"{address}/{prefix_length}", strict=False))
    return networks
