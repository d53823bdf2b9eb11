"""The script that ``flimboard app`` hands to Streamlit."""

from dashboard.app import main

main()
