"""From files to validated tables; downloads; and the invented example league."""
