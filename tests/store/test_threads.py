from sweepspace_tui.store import user_files
from sweepspace_tui.store.user_models import UserModel


def test_threads_never_share_a_validator_that_is_still_to_be_built():
    class Shop(UserModel):
        name: str

    assert user_files._adapter(Shop).pydantic_complete
