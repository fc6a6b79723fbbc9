#!/usr/bin/env python3
"""The predict_response stage. Its work is done in leukoflow/stages/bulk/predict_response.py."""

from leukoflow.cli.bulk import predict_response

if __name__ == "__main__":
    predict_response()
