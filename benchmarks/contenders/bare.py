"""The floor: a loop that checks nothing, and keeps nothing."""

from work import CONCURRENCY, URL, asker, route, rows


def over_http(texts: list[str]) -> list[str]:
    import asyncio

    ask, slots = asker(), asyncio.Semaphore(CONCURRENCY)

    async def one(text: str) -> str:
        async with slots:
            return await ask(text)

    async def every() -> list[str]:
        return await asyncio.gather(*map(one, texts))

    return asyncio.run(every())


cases = rows()
outputs = over_http([case["text"] for case in cases]) if URL else [route(case["text"]) for case in cases]
print(sum(output == case["team"] for output, case in zip(outputs, cases, strict=True)))
