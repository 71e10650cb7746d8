# Reads the question on standard input, and prints the answer.
number=$(grep -oE '[0-9]{4}' | head -n 1)
[ -n "$number" ] || { echo "What is your order's number? It has four digits."; exit; }
awk -F, -v number="$number" '
  $1 == number { print "Order " number " is " $2 "."; found = 1 }
  END { if (!found) print "We have no order " number "." }
' orders.csv
