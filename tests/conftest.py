import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(scope="session", autouse=True)
def one_blas_thread():
    """Test processes run side by side, and their BLAS threads would spin against each other."""
    with threadpool_limits(1):
        yield
