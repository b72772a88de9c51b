"""One call to an OpenAI-compatible chat endpoint that the user configured."""

from dataclasses import dataclass, field
from typing import Any

from accord.memory.errors import ModelError
from accord.settings import Settings

_TIMEOUT_SECONDS = 20.0


@dataclass(frozen=True, slots=True)
class Chat:
    url: str
    """The API's root, such as http://localhost:8080/v1."""
    model: str
    key: str | None = field(default=None, repr=False)

    @classmethod
    def configured(cls) -> "Chat | None":
        """The endpoint that the environment names, if it names one."""
        return cls(*llm) if (llm := Settings().llm) else None

    def ask(self, instructions: str, data: str, schema: dict[str, Any] | None = None) -> str:
        """The model's reply to `data`. It is asked to follow the JSON `schema`, but check that it did."""
        import httpx

        body: dict[str, Any] = {
            "model": self.model,
            "messages": [{"role": "system", "content": instructions}, {"role": "user", "content": data}],
            "temperature": 0,
        }
        if schema:
            shape = {"name": "reply", "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": shape}
        headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        try:
            url = f"{self.url}/chat/completions"
            response = httpx.post(url, json=body, headers=headers, timeout=_TIMEOUT_SECONDS)
            reply = response.raise_for_status().json()["choices"][0]["message"]["content"]
        except httpx.HTTPStatusError as error:
            raise _failed(f"status {error.response.status_code}") from None
        except (httpx.HTTPError, httpx.InvalidURL, ValueError, LookupError, TypeError) as error:
            # The error's own text may quote the URL or a header, and so a secret.
            raise _failed(type(error).__name__) from None
        if not isinstance(reply, str):
            raise _failed("no text in the reply")
        return reply


def _failed(cause: str) -> ModelError:
    return ModelError(f"The LLM endpoint failed ({cause}). Check ACCORD_LLM_URL, its model and its key.")
