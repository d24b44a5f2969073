openapi: 3.1.0
info:
  title: relabel
  description: Makes a text classifier more accurate on your documents, without retraining it and without labels. Submit a batch with the classifier's scores, follow the job, and collect better labels.
  version: 0.2.0
servers:
- url: http://127.0.0.1:8080
paths:
  /v1/jobs:
    get:
      tags:
      - Jobs
      summary: List jobs
      operationId: list_jobs
      parameters:
      - name: status
        in: query
        description: Only the jobs in this state.
        required: false
        schema:
          $ref: '#/components/schemas/Status'
      - name: q
        in: query
        description: |-
          Only the jobs with this phrase in their id, their parent's, their adapter's name or a value of their `metadata`,
          whatever its case. A page looks through 2,000 jobs, so it may be short although it has a `next`.
        required: false
        schema:
          type: string
          maxLength: 200
      - name: cursor
        in: query
        description: The `next` of the page before.
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: The most jobs on a page.
        required: false
        schema:
          type: integer
          default: 50
          maximum: 200
          minimum: 1
      responses:
        '200':
          description: A page of jobs, the newest first.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/JobPage'
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '429':
          $ref: '#/components/responses/Busy'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - key: []
      - {}
    post:
      tags:
      - Jobs
      summary: Submit a batch
      description: |-
        Checks the whole batch, stores it durably and queues it. The body is a JSON request, a file, or a form that holds
        a file; beside a file, the other fields go in the query, where each option also goes by its own name. A body that
        is not a form may have `Content-Encoding: gzip` or `zstd`.
      operationId: submit_job
      parameters:
      - name: Prefer
        in: header
        description: '`wait=N` holds the answer until the job ends, for at most N seconds, up to 60.'
        required: false
        schema:
          type: string
        example: wait=30
      - name: Idempotency-Key
        in: header
        description: 'Makes the request safe to send again: the same key and batch return the same job.'
        required: false
        schema:
          type: string
          maxLength: 255
          minLength: 1
          pattern: ^[ -~]+$
      - name: validate_only
        in: query
        description: Say how the batch was read, and make no job.
        required: false
        schema:
          type: boolean
      - name: upload
        in: query
        description: Read this upload. The body is then empty, or a JSON request without `documents`.
        required: false
        schema:
          type: string
      - name: method
        in: query
        description: '`auto`, `tpa`, `mda` or `mda-tr`.'
        schema:
          type: string
      - name: classes
        in: query
        description: 'The classes, in the order of bare score arrays: with commas between them, or as a JSON list.'
        schema:
          type: string
      - name: options
        in: query
        description: The method's options, as a JSON object. Each may also be a parameter of its own.
        schema:
          type: string
      - name: adapter
        in: query
        description: The adapter that the job learns from and adds to. Its first use makes it.
        schema:
          type: string
      - name: metadata
        in: query
        description: A JSON object that comes back with the job.
        schema:
          type: string
      - name: webhook_url
        in: query
        description: Where to announce that the job has ended.
        schema:
          type: string
      - name: text_column
        in: query
        description: The column or field of texts, if it is not named `text`. Repeat it to join several. Like every `…_column`, it takes a dotted path into a nested value, and an empty value for none.
        schema:
          type: string
      - name: id_column
        in: query
        description: The column of ids, if it is not named `id`.
        schema:
          type: string
      - name: score_columns
        in: query
        description: 'The columns of scores: with commas between them, or as a JSON list.'
        schema:
          type: string
      - name: source_columns
        in: query
        description: 'A column for each of several classifiers: with commas between them, or as a JSON list.'
        schema:
          type: string
      - name: predicted_column
        in: query
        description: The column of the classifier's labels, if it is not named `predicted`.
        schema:
          type: string
      - name: confidence_column
        in: query
        description: The column of those labels' confidence, if it is not named `confidence`.
        schema:
          type: string
      - name: known_label_column
        in: query
        description: The column of confirmed labels, if it is not named `known_label`.
        schema:
          type: string
      - name: sheet
        in: query
        description: The workbook's sheet, if more than one holds a batch.
        schema:
          type: string
      - name: header_row
        in: query
        description: The row of the table's header, counted from 1, if it is not found.
        schema:
          type: string
      - name: keep_columns
        in: query
        description: '`false` stores only the columns that are read, and leaves the others out of `columns=all`.'
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/JobRequest'
          application/vnd.apache.parquet:
            schema:
              $ref: '#/components/schemas/File'
          application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
            schema:
              $ref: '#/components/schemas/File'
          application/x-ndjson:
            schema:
              $ref: '#/components/schemas/File'
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/FileForm'
          text/csv:
            schema:
              $ref: '#/components/schemas/File'
            example: |
              id,text,score_negative,score_positive
              r-1,Snapped in a week.,0.45,0.55
          text/tab-separated-values:
            schema:
              $ref: '#/components/schemas/File'
        required: false
      responses:
        '200':
          description: 'The job, if it ended within `Prefer: wait`; with `validate_only`, how the batch was read.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/JobOrReading'
        '202':
          description: The job is stored, and will not be lost.
          headers:
            Location:
              schema:
                type: string
              description: Where to follow the job.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          description: There is no such upload, or it is another tenant's.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          $ref: '#/components/responses/TooSlow'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/Unsupported'
        '422':
          description: The batch is not valid or not of its adapter's kind, or the idempotency key was used for another.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The queue is full.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          description: The store is full, or the tenant's quota.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /v1/uploads:
    post:
      tags:
      - Jobs
      summary: Upload a file
      description: |-
        Keeps a file for an hour, within the tenant's quota. `POST /v1/jobs?upload=ID` reads it, as often as is needed to
        choose its columns. Its first bytes, its name and its `Content-Type` give its format, in that order.
      operationId: upload_file
      parameters:
      - name: name
        in: query
        description: The name of a file that is the body, such as `tickets.csv`.
        required: false
        schema:
          type: string
      requestBody:
        content:
          application/octet-stream:
            schema:
              $ref: '#/components/schemas/File'
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/UploadForm'
        required: true
      responses:
        '201':
          description: The file is stored.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/KeptUpload'
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '408':
          $ref: '#/components/responses/TooSlow'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/Unsupported'
        '422':
          description: The file is empty.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          $ref: '#/components/responses/Busy'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          description: The store is full, or the tenant's quota.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /v1/uploads/{upload}:
    delete:
      tags:
      - Jobs
      summary: Erase an upload
      description: The jobs that were made from it stay.
      operationId: delete_upload
      parameters:
      - name: upload
        in: path
        description: The upload's id.
        required: true
        schema:
          type: string
      responses:
        '204':
          description: It is erased.
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          description: There is no such upload, or it is another tenant's.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          $ref: '#/components/responses/Busy'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - key: []
      - {}
  /v1/jobs/{id}:
    get:
      tags:
      - Jobs
      summary: Follow a job
      operationId: get_job
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
      - name: Prefer
        in: header
        description: '`wait=N` holds the answer until the job ends, for at most N seconds, up to 60.'
        required: false
        schema:
          type: string
        example: wait=30
      responses:
        '200':
          description: The job as it stands.
          headers:
            Retry-After:
              schema:
                type: integer
                format: int32
                minimum: 0
              description: While the job is unfinished, the seconds until it is worth asking again.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NoSuchJob'
        '429':
          $ref: '#/components/responses/Busy'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - key: []
      - {}
    delete:
      tags:
      - Jobs
      summary: Delete a job
      description: Stops the job if it is running, and erases it with its documents and results.
      operationId: delete_job
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
      responses:
        '204':
          description: The job is gone.
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NoSuchJob'
        '429':
          $ref: '#/components/responses/Busy'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - key: []
      - {}
  /v1/jobs/{id}/cancel:
    post:
      tags:
      - Jobs
      summary: Cancel a job
      description: Its batch is kept, so that it can be retried.
      operationId: cancel_job
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
      responses:
        '200':
          description: The canceled job.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NoSuchJob'
        '409':
          description: The job has already ended.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          $ref: '#/components/responses/Busy'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - key: []
      - {}
  /v1/jobs/{id}/retry:
    post:
      tags:
      - Jobs
      summary: Retry a job
      description: |-
        Queues a failed or canceled job again, under the same id and without another upload. So it does a job that
        succeeded, if its results have since been damaged in storage.
      operationId: retry_job
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
      - name: Prefer
        in: header
        description: '`wait=N` holds the answer until the job ends, for at most N seconds, up to 60.'
        required: false
        schema:
          type: string
        example: wait=30
      responses:
        '200':
          description: 'The job ended within `Prefer: wait`.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '202':
          description: The job is queued.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NoSuchJob'
        '409':
          description: The job is neither failed nor canceled and its results are whole, or its batch is damaged.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The queue is full.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - key: []
      - {}
  /v1/tenant:
    get:
      tags:
      - Jobs
      summary: Name the caller's tenant
      operationId: get_tenant
      responses:
        '200':
          description: The tenant whose jobs and adapters the caller sees.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Caller'
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '429':
          $ref: '#/components/responses/Busy'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - key: []
      - {}
  /v1/jobs/{id}/rerun:
    post:
      tags:
      - Jobs
      summary: Rerun a job
      description: |-
        Makes a new job from this one's batch and stored answers, which names this one as its `parent`. It has the same
        method, options and metadata unless the request changes them. This job stays as it is, and the new one joins no adapter.
      operationId: rerun_job
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
      - name: Prefer
        in: header
        description: '`wait=N` holds the answer until the job ends, for at most N seconds, up to 60.'
        required: false
        schema:
          type: string
        example: wait=30
      - name: Idempotency-Key
        in: header
        description: 'Makes the request safe to send again: the same key and batch return the same job.'
        required: false
        schema:
          type: string
          maxLength: 255
          minLength: 1
          pattern: ^[ -~]+$
      - name: method
        in: query
        description: '`auto`, `tpa`, `mda` or `mda-tr`.'
        schema:
          type: string
      - name: options
        in: query
        description: The method's options, as a JSON object. Each may also be a parameter of its own.
        schema:
          type: string
      - name: metadata
        in: query
        description: A JSON object that comes back with the job.
        schema:
          type: string
      - name: webhook_url
        in: query
        description: Where to announce that the job has ended.
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: '#/components/schemas/RerunRequest'
              - type: 'null'
      responses:
        '200':
          description: 'The new job ended within `Prefer: wait`.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '202':
          description: The new job is stored.
          headers:
            Location:
              schema:
                type: string
              description: Where to follow the new job.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NoSuchJob'
        '408':
          $ref: '#/components/responses/TooSlow'
        '409':
          description: Documents are being erased from the job, or its batch is damaged.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/Unsupported'
        '422':
          description: An answer names no document or no class, or an option is not valid.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The queue is full.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          description: The store is full.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /v1/jobs/{id}/results:
    get:
      tags:
      - Results
      summary: Collect the results
      description: |-
        A row for each document, in the order sent. `Accept` chooses between JSON in pages, and every row in one stream
        of JSON Lines, CSV, TSV, xlsx or Parquet.
      operationId: list_results
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
      - name: columns
        in: query
        description: |-
          `all` puts the uploaded table's columns, or the JSON documents' own fields, before ours. It is a stream, of
          CSV by default.
        required: false
        schema:
          type: string
          enum:
          - all
      - name: changed
        in: query
        description: Only the rows whose label changed, or only the others.
        required: false
        schema:
          type: boolean
      - name: label
        in: query
        description: Only the rows with this label.
        required: false
        schema:
          type: string
      - name: original_label
        in: query
        description: Only the rows that had this label.
        required: false
        schema:
          type: string
      - name: top
        in: query
        description: Keep only this many of each row's best `scores`.
        required: false
        schema:
          type: integer
          minimum: 1
      - name: limit
        in: query
        description: 'JSON: the most rows on a page. With `explain`, 20 by default and 100 at most.'
        required: false
        schema:
          type: integer
          default: 1000
          maximum: 10000
          minimum: 1
      - name: cursor
        in: query
        description: 'JSON: the `next` of the page before.'
        required: false
        schema:
          type: string
      - name: revision
        in: query
        description: Left out, it is the cursor's or else the newest. 0 is before any answer that did not come with the batch.
        required: false
        schema:
          type: integer
          format: int64
          minimum: 0
      - name: explain
        in: query
        description: 'JSON: add each row''s text and explanation, as the route for one result gives them.'
        required: false
        schema:
          type: boolean
      responses:
        '200':
          description: The rows.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ResultPage'
            application/x-ndjson:
              schema:
                type: string
            text/csv:
              schema:
                type: string
            text/tab-separated-values:
              schema:
                type: string
            application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
              schema:
                $ref: '#/components/schemas/File'
            application/vnd.apache.parquet:
              schema:
                $ref: '#/components/schemas/File'
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NoSuchJob'
        '406':
          description: '`Accept` names none of these formats, or the table does not fit in a workbook.'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The job has not succeeded.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          $ref: '#/components/responses/Busy'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - key: []
      - {}
  /v1/jobs/{id}/results/{document}:
    get:
      tags:
      - Results
      summary: Explain one result
      operationId: get_result
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
      - name: document
        in: path
        description: The document's id, percent-encoded.
        required: true
        schema:
          type: string
      responses:
        '200':
          description: The row, with the document's text and the words that moved it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ExplainedResult'
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          description: There is no such job, or no such document in it.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The job has not succeeded.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          $ref: '#/components/responses/Busy'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - key: []
      - {}
    delete:
      tags:
      - Results
      summary: Erase a document
      description: |-
        Erases its text, cells, vector and answer from the job and its reruns, and refits every model that learned from it,
        even a pinned one. The other documents keep their results. It is done when the job's `erasure.pending` is 0.
      operationId: erase_document
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
      - name: document
        in: path
        description: The document's id, percent-encoded.
        required: true
        schema:
          type: string
      - name: Prefer
        in: header
        description: '`wait=N` holds the answer until the job ends, for at most N seconds, up to 60.'
        required: false
        schema:
          type: string
        example: wait=30
      responses:
        '200':
          description: 'It was done within `Prefer: wait`.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '202':
          description: The erasure is stored, and will be carried out.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '204':
          description: It was the job's last document, and the job went with it.
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          description: There is no such job, or no such document in it.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The job's batch is damaged.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          $ref: '#/components/responses/Busy'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - key: []
      - {}
  /v1/jobs/{id}/results/{document}/nearest:
    get:
      tags:
      - Results
      summary: Find the documents nearest in meaning
      description: By the encoder's vectors, or those that came with the documents. A document without a vector has none.
      operationId: list_nearest
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
      - name: document
        in: path
        description: The document's id, percent-encoded.
        required: true
        schema:
          type: string
      - name: limit
        in: query
        description: The most to give.
        required: false
        schema:
          type: integer
          default: 5
          maximum: 50
          minimum: 1
      responses:
        '200':
          description: The job's other documents, the nearest first.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Nearest'
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          description: There is no such job, or no such document in it.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The job has not succeeded.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          $ref: '#/components/responses/Busy'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - key: []
      - {}
  /v1/jobs/{id}/search:
    get:
      tags:
      - Results
      summary: Search the documents
      description: |-
        The documents that meet every condition, explained and counted. A cursor keeps the matches and their order as they
        were on the first page, so answering them skips none; the rows themselves are always the newest.
      operationId: search_documents
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
      - name: q
        in: query
        description: Only the documents whose text or id has this phrase, whatever its case and spacing.
        required: false
        schema:
          type: string
          maxLength: 200
      - name: label
        in: query
        description: Only those with this label.
        required: false
        schema:
          type: string
      - name: original_label
        in: query
        description: Only those that had this label.
        required: false
        schema:
          type: string
      - name: changed
        in: query
        description: Only those whose label changed, or only the others.
        required: false
        schema:
          type: boolean
      - name: confirmed
        in: query
        description: Only those whose label a person gave, or only the others.
        required: false
        schema:
          type: boolean
      - name: since
        in: query
        description: Only those that had another label in this revision.
        required: false
        schema:
          type: integer
          format: int64
          minimum: 0
      - name: order
        in: query
        description: As they were sent, or the least confident first.
        required: false
        schema:
          type: string
          enum:
          - sent
          - confidence
      - name: limit
        in: query
        description: The most documents on a page.
        required: false
        schema:
          type: integer
          default: 20
          maximum: 100
          minimum: 1
      - name: cursor
        in: query
        description: The `next` or `previous` of another page.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: A page of the documents.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Found'
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NoSuchJob'
        '409':
          description: The job has not succeeded.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          $ref: '#/components/responses/Busy'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - key: []
      - {}
  /v1/jobs/{id}/report:
    get:
      tags:
      - Results
      summary: Read the report
      description: What moved between the classes and which words did it, the steps taken or declined, and what to review first.
      operationId: get_report
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
      - name: revision
        in: query
        description: Left out, it is the newest.
        required: false
        schema:
          type: integer
          format: int64
          minimum: 0
      responses:
        '200':
          description: The report.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Report'
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NoSuchJob'
        '409':
          description: The job has not succeeded.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          $ref: '#/components/responses/Busy'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - key: []
      - {}
  /v1/jobs/{id}/moves:
    get:
      tags:
      - Results
      summary: Explain the moves between classes
      description: The report's `transitions`, each with words that occur in the documents that made it.
      operationId: list_moves
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
      - name: limit
        in: query
        description: The most to give.
        required: false
        schema:
          type: integer
          default: 5
          maximum: 50
          minimum: 1
      responses:
        '200':
          description: The moves, the most common first.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Moves'
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NoSuchJob'
        '409':
          description: The job has not succeeded.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          $ref: '#/components/responses/Busy'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - key: []
      - {}
  /v1/jobs/{id}/predict:
    post:
      tags:
      - Results
      summary: Label later documents
      description: |-
        Answers at once, from what the job learned, and stores nothing. The classes, the kind of scores and the options
        are the job's. The `…_column` parameters name the documents' fields, as they do for a job.
      operationId: predict
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
      - name: text_column
        in: query
        description: The column or field of texts, if it is not named `text`. Repeat it to join several. Like every `…_column`, it takes a dotted path into a nested value, and an empty value for none.
        schema:
          type: string
      - name: id_column
        in: query
        description: The column of ids, if it is not named `id`.
        schema:
          type: string
      - name: score_columns
        in: query
        description: 'The columns of scores: with commas between them, or as a JSON list.'
        schema:
          type: string
      - name: source_columns
        in: query
        description: 'A column for each of several classifiers: with commas between them, or as a JSON list.'
        schema:
          type: string
      - name: predicted_column
        in: query
        description: The column of the classifier's labels, if it is not named `predicted`.
        schema:
          type: string
      - name: confidence_column
        in: query
        description: The column of those labels' confidence, if it is not named `confidence`.
        schema:
          type: string
      - name: known_label_column
        in: query
        description: The column of confirmed labels, if it is not named `known_label`.
        schema:
          type: string
      - name: keep_columns
        in: query
        description: '`false` stores only the columns that are read, and leaves the others out of `columns=all`.'
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PredictRequest'
        required: true
      responses:
        '200':
          description: A row for each document, in the order sent.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Predictions'
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NoSuchJob'
        '408':
          $ref: '#/components/responses/TooSlow'
        '409':
          description: The job has not succeeded.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/Unsupported'
        '422':
          description: The documents are not valid, or not of the job's kind.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          $ref: '#/components/responses/Busy'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - key: []
      - {}
  /v1/jobs/{id}/questions:
    get:
      tags:
      - Answers
      summary: Get the next questions
      description: |-
        The unanswered documents whose answers would teach most, unlike one another, with every class in `choices` and the
        likeliest first. With `purpose=audit`, the next documents of the job's fixed random sample, with `choices` in the
        order of the job's classes. Answer each of those, if only with null: the sample ends at the first that is skipped.
      operationId: get_questions
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
      - name: size
        in: query
        required: false
        schema:
          type: integer
          default: 10
          maximum: 500
          minimum: 1
      - name: purpose
        in: query
        required: false
        schema:
          type: string
          description: What questions are for.
          enum:
          - learn
          - audit
      responses:
        '200':
          description: The questions; fewer once few documents are unanswered.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Questions'
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NoSuchJob'
        '409':
          description: The job has not succeeded.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          $ref: '#/components/responses/Busy'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - key: []
      - {}
  /v1/jobs/{id}/answers:
    get:
      tags:
      - Answers
      summary: List the answers
      description: In the order of their documents, with each `known_label` that still stands.
      operationId: list_answers
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
      - name: limit
        in: query
        description: The most answers on a page.
        required: false
        schema:
          type: integer
          default: 50000
          maximum: 50000
          minimum: 1
      - name: cursor
        in: query
        description: The `next` of the page before.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: A page of answers.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AnswerPage'
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NoSuchJob'
        '409':
          description: The job has not succeeded.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          $ref: '#/components/responses/Busy'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - key: []
      - {}
    post:
      tags:
      - Answers
      summary: Give answers
      description: |-
        Stores the answers durably, all or none, and then learns from them. A later answer on a document replaces an
        earlier one. Null is "cannot tell": the document is not asked about again, and teaches nothing.
      operationId: give_answers
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
      - name: Prefer
        in: header
        description: '`wait=N` holds the answer until the job ends, for at most N seconds, up to 60.'
        required: false
        schema:
          type: string
        example: wait=30
      - name: Idempotency-Key
        in: header
        description: 'Makes the request safe to send again: the same key and batch return the same job.'
        required: false
        schema:
          type: string
          maxLength: 255
          minLength: 1
          pattern: ^[ -~]+$
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewAnswers'
        required: true
      responses:
        '200':
          description: 'Within `Prefer: wait`, the results and `predict` came to include them.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '202':
          description: The answers are stored, and will not be lost.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NoSuchJob'
        '408':
          $ref: '#/components/responses/TooSlow'
        '409':
          description: The job has not succeeded.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/Unsupported'
        '422':
          description: An answer names no document or no class, or the idempotency key was used for others.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          $ref: '#/components/responses/Busy'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          description: The store is full.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /v1/jobs/{id}/answers/{document}:
    delete:
      tags:
      - Answers
      summary: Take an answer back
      operationId: withdraw_answer
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
      - name: document
        in: path
        description: The document's id, percent-encoded.
        required: true
        schema:
          type: string
      - name: Prefer
        in: header
        description: '`wait=N` holds the answer until the job ends, for at most N seconds, up to 60.'
        required: false
        schema:
          type: string
        example: wait=30
      responses:
        '200':
          description: 'Within `Prefer: wait`, the results and `predict` came to be without it.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '202':
          description: The answer is gone.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          description: There is no such job, no such document in it, or no answer on that.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The job has not succeeded.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          $ref: '#/components/responses/Busy'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - key: []
      - {}
  /v1/jobs/{id}/audit:
    get:
      tags:
      - Answers
      summary: Audit the accuracy
      description: |-
        From the answers on the random sample that `questions?purpose=audit` gives. Each of its documents is judged by the
        label that it gets without its own answer. Other answers count only for their own documents.
      operationId: get_audit
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
      - name: precision
        in: query
        description: The share of the labels above the threshold that must be right.
        required: false
        schema:
          type: number
          format: double
          default: 0.95
          exclusiveMaximum: 1
          exclusiveMinimum: 0
      responses:
        '200':
          description: The audit.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/JobAudit'
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NoSuchJob'
        '409':
          description: The job has not succeeded.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          $ref: '#/components/responses/Busy'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - key: []
      - {}
  /v1/adapters:
    get:
      tags:
      - Adapters
      summary: List adapters
      description: A job that is submitted with `adapter` makes one.
      operationId: list_adapters
      parameters:
      - name: cursor
        in: query
        description: The `next` of the page before.
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: The most adapters on a page.
        required: false
        schema:
          type: integer
          default: 50
          maximum: 200
          minimum: 1
      responses:
        '200':
          description: A page of adapters, by name.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AdapterPage'
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '429':
          $ref: '#/components/responses/Busy'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - key: []
      - {}
  /v1/adapters/{name}:
    get:
      tags:
      - Adapters
      summary: Look at an adapter
      description: '`Prefer: wait` holds the answer while it is `learning`.'
      operationId: get_adapter
      parameters:
      - name: name
        in: path
        description: The adapter's name.
        required: true
        schema:
          type: string
      - name: Prefer
        in: header
        description: '`wait=N` holds the answer until the job ends, for at most N seconds, up to 60.'
        required: false
        schema:
          type: string
        example: wait=30
      responses:
        '200':
          description: The adapter, with its versions.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Adapter'
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NoSuchAdapter'
        '429':
          $ref: '#/components/responses/Busy'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - key: []
      - {}
    delete:
      tags:
      - Adapters
      summary: Forget an adapter
      description: Frees its name. Its jobs stay, with their documents.
      operationId: forget_adapter
      parameters:
      - name: name
        in: path
        description: The adapter's name.
        required: true
        schema:
          type: string
      responses:
        '204':
          description: The adapter is gone.
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NoSuchAdapter'
        '429':
          $ref: '#/components/responses/Busy'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - key: []
      - {}
    patch:
      tags:
      - Adapters
      summary: Pin an adapter, or roll it back
      description: |-
        It then predicts with that version and the answers of this moment, whatever jobs and answers follow. Only taking
        documents out changes it. A model that is no longer stored is refitted, while the one before goes on serving.
      operationId: pin_adapter
      parameters:
      - name: name
        in: path
        description: The adapter's name.
        required: true
        schema:
          type: string
      - name: Prefer
        in: header
        description: '`wait=N` holds the answer until the job ends, for at most N seconds, up to 60.'
        required: false
        schema:
          type: string
        example: wait=30
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AdapterChange'
        required: true
      responses:
        '200':
          description: '`predict` uses that version.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Adapter'
        '202':
          description: The pin is stored, and the adapter is `learning`.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Adapter'
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NoSuchAdapter'
        '408':
          $ref: '#/components/responses/TooSlow'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/Unsupported'
        '422':
          description: The job is not one of the adapter's versions.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          $ref: '#/components/responses/Busy'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - key: []
      - {}
  /v1/adapters/{name}/predict:
    post:
      tags:
      - Adapters
      summary: Label documents with an adapter
      description: As a job's `predict`, with the version in use.
      operationId: predict_with_adapter
      parameters:
      - name: name
        in: path
        description: The adapter's name.
        required: true
        schema:
          type: string
      - name: text_column
        in: query
        description: The column or field of texts, if it is not named `text`. Repeat it to join several. Like every `…_column`, it takes a dotted path into a nested value, and an empty value for none.
        schema:
          type: string
      - name: id_column
        in: query
        description: The column of ids, if it is not named `id`.
        schema:
          type: string
      - name: score_columns
        in: query
        description: 'The columns of scores: with commas between them, or as a JSON list.'
        schema:
          type: string
      - name: source_columns
        in: query
        description: 'A column for each of several classifiers: with commas between them, or as a JSON list.'
        schema:
          type: string
      - name: predicted_column
        in: query
        description: The column of the classifier's labels, if it is not named `predicted`.
        schema:
          type: string
      - name: confidence_column
        in: query
        description: The column of those labels' confidence, if it is not named `confidence`.
        schema:
          type: string
      - name: known_label_column
        in: query
        description: The column of confirmed labels, if it is not named `known_label`.
        schema:
          type: string
      - name: keep_columns
        in: query
        description: '`false` stores only the columns that are read, and leaves the others out of `columns=all`.'
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PredictRequest'
        required: true
      responses:
        '200':
          description: A row for each document, in the order sent.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AdapterPredictions'
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NoSuchAdapter'
        '408':
          $ref: '#/components/responses/TooSlow'
        '409':
          description: None of the adapter's jobs has succeeded.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/Unsupported'
        '422':
          description: The documents are not valid, or not of the adapter's kind.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          $ref: '#/components/responses/Busy'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - key: []
      - {}
  /v1/adapters/{name}/documents/{document}:
    delete:
      tags:
      - Adapters
      summary: Erase a document from an adapter
      description: As for one job, in each of the adapter's jobs that has a document with this id.
      operationId: erase_from_adapter
      parameters:
      - name: name
        in: path
        description: The adapter's name.
        required: true
        schema:
          type: string
      - name: document
        in: path
        description: The document's id, percent-encoded.
        required: true
        schema:
          type: string
      - name: Prefer
        in: header
        description: '`wait=N` holds the answer until the job ends, for at most N seconds, up to 60.'
        required: false
        schema:
          type: string
        example: wait=30
      responses:
        '200':
          description: 'It was done within `Prefer: wait`.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErasedFrom'
        '202':
          description: The erasure is stored, and will be carried out.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErasedFrom'
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          description: There is no such adapter, or none of its jobs has such a document.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The batch of one of its jobs is damaged.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          $ref: '#/components/responses/Busy'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - key: []
      - {}
  /v1/jobs/{id}/spot-check:
    get:
      tags:
      - Spot check
      summary: Draw a sample to check
      description: |-
        A random sample of the changed documents that no person has confirmed, to pick the right label of each. `choices`
        are the original label and the new one, in the order of the job's classes, which hides which is which. Ask in the
        order given: any first few of them are a random sample too.
      operationId: get_sample
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
      - name: size
        in: query
        description: How many documents. A larger sample begins with the smaller one.
        required: false
        schema:
          type: integer
          default: 40
          maximum: 500
          minimum: 1
      - name: seed
        in: query
        description: Another number draws another sample.
        required: false
        schema:
          type: integer
          format: int64
          default: 0
      responses:
        '200':
          description: The sample; all the changed documents if there are no more.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Questions'
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NoSuchJob'
        '409':
          description: The job has not succeeded.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          $ref: '#/components/responses/Busy'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - key: []
      - {}
    post:
      tags:
      - Spot check
      summary: Estimate the gain
      description: |-
        The gain in the whole batch's accuracy, with a 95% interval, from the answers on a sample. Labels that a person
        confirmed are no part of it. Nothing is stored.
      operationId: estimate_gain
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Answers'
        required: true
      responses:
        '200':
          description: The estimate.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Estimate'
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NoSuchJob'
        '408':
          $ref: '#/components/responses/TooSlow'
        '409':
          description: The job has not succeeded.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/Unsupported'
        '422':
          description: An answer names no changed document, or no class.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          $ref: '#/components/responses/Busy'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - key: []
      - {}
  /healthz:
    get:
      tags:
      - Operations
      summary: Check that the process is alive
      operationId: health
      responses:
        '200':
          description: It is.
          content:
            text/plain:
              schema:
                type: string
              example: ok
  /readyz:
    get:
      tags:
      - Operations
      summary: Check that the service can take work
      operationId: readiness
      responses:
        '200':
          description: Its store answers, and can be written.
          content:
            text/plain:
              schema:
                type: string
              example: ok
        '503':
          description: Its store does not answer, or cannot be written.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /metrics:
    get:
      tags:
      - Operations
      summary: Read the metrics
      operationId: metrics
      responses:
        '200':
          description: This process's metrics, in Prometheus's text format.
          content:
            text/plain:
              schema:
                type: string
components:
  schemas:
    Adapter:
      type: object
      required:
      - name
      - learning
      - created_at
      - versions
      properties:
        name:
          type: string
        current:
          type:
          - string
          - 'null'
          description: The id of the job whose model `predict` uses. Null until one has succeeded.
        pinned:
          type:
          - string
          - 'null'
          description: The id of the job that it is held at. Null while it follows the newest.
        learning:
          type: boolean
          description: An answer, a pin or an erasure has not reached `predict` yet.
        error:
          oneOf:
          - $ref: '#/components/schemas/Failure'
            description: Why it could not. The service goes on trying.
          - type: 'null'
        warning:
          type:
          - string
          - 'null'
          description: The newest version's.
        created_at:
          type: string
          format: date-time
        versions:
          type: array
          items:
            $ref: '#/components/schemas/AdapterVersion'
          description: The newest first.
    AdapterChange:
      type: object
      required:
      - pinned
      properties:
        pinned:
          type:
          - string
          - 'null'
          description: The `job` of a version, or null to follow the newest.
      additionalProperties: false
    AdapterPage:
      type: object
      description: Adapters, by name.
      required:
      - adapters
      properties:
        adapters:
          type: array
          items:
            $ref: '#/components/schemas/Adapter'
        next:
          type:
          - string
          - 'null'
          description: The cursor of the next page; null on the last.
    AdapterPredictions:
      type: object
      required:
      - results
      - version
      - revision
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/ResultRow'
        version:
          type: string
          description: The `job` of the version that gave them.
        revision:
          type: integer
          format: int64
          description: The revision of that job's answers.
          minimum: 0
    AdapterVersion:
      type: object
      description: A job of an adapter that has succeeded.
      required:
      - job
      - document_count
      - changed
      - answers
      - learned_from
      - created_at
      properties:
        job:
          type: string
          description: The job's id.
        document_count:
          type: integer
          format: int64
          minimum: 0
        changed:
          type: integer
          format: int64
          description: How many of them have a new label.
          minimum: 0
        answers:
          type: integer
          format: int64
          description: How many of them have an answer.
          minimum: 0
        learned_from:
          type: integer
          format: int64
          description: How many documents it was fitted on, its own included.
          minimum: 0
        warning:
          type:
          - string
          - 'null'
          description: How its words, its class shares or its agreement with the black box differ from the batches' before it.
        created_at:
          type: string
          format: date-time
    Answer:
      type: object
      description: A person's word on one document.
      required:
      - id
      - label
      properties:
        id:
          description: The document's id, a string or a number, as it was sent.
        label:
          type:
          - string
          - 'null'
          description: The right class. Null is "cannot tell", or in a spot check "neither of the two".
      additionalProperties: false
    AnswerPage:
      type: object
      required:
      - answers
      - next
      properties:
        answers:
          type: array
          items:
            $ref: '#/components/schemas/Answer'
        next:
          type:
          - string
          - 'null'
          description: The `cursor` of the next page; null on the last.
    Answers:
      type: object
      required:
      - answers
      properties:
        answers:
          type: array
          items:
            $ref: '#/components/schemas/Answer'
      additionalProperties: false
      examples:
      - answers:
        - id: r-1
          label: negative
    Audit:
      type: object
      description: What the random sample shows of the whole batch.
      required:
      - answered
      - accuracy_before
      - accuracy_after
      - gain
      - threshold
      - reason
      properties:
        answered:
          type: integer
          format: int64
          description: The answers that count as a random sample.
          minimum: 0
        accuracy_before:
          oneOf:
          - $ref: '#/components/schemas/Interval'
            description: Of the original labels; null if the documents came without any.
          - type: 'null'
        accuracy_after:
          $ref: '#/components/schemas/Interval'
          description: Of the results, confirmed labels included.
        gain:
          oneOf:
          - $ref: '#/components/schemas/Interval'
            description: 'The second less the first: 0.05 is five points.'
          - type: 'null'
        threshold:
          oneOf:
          - $ref: '#/components/schemas/Threshold'
            description: Null if the sample shows none.
          - type: 'null'
        reason:
          type:
          - string
          - 'null'
          description: Why `threshold` is null.
    Caller:
      type: object
      required:
      - tenant
      properties:
        tenant:
          type: string
          description: The key's tenant, or `default` until a key is made.
    ClassCount:
      type: object
      required:
      - class
      - count
      properties:
        class:
          type: string
        count:
          type: integer
          format: int64
          minimum: 0
    ClassReport:
      type: object
      required:
      - class
      - after
      - words_up
      - words_down
      properties:
        class:
          type: string
        before:
          type:
          - integer
          - 'null'
          format: int64
          description: Documents that the black box put in the class; null without a black box.
          minimum: 0
        after:
          type: integer
          format: int64
          minimum: 0
        words_up:
          type: array
          items:
            $ref: '#/components/schemas/WeightedWord'
          description: The words that move a document toward the class, the strongest first.
        words_down:
          type: array
          items:
            $ref: '#/components/schemas/WeightedWord'
          description: The words that move a document away from it.
    Columns:
      type: object
      description: The columns of a table or the fields of JSON documents, and which were taken for what.
      required:
      - found
      - texts
      - scores
      - sources
      properties:
        found:
          type: array
          items:
            type: string
          description: The whole header, or the keys of the first documents.
        id:
          type:
          - string
          - 'null'
        text:
          type:
          - string
          - 'null'
          description: The first of `texts`.
        texts:
          type: array
          items:
            type: string
        predicted:
          type:
          - string
          - 'null'
        confidence:
          type:
          - string
          - 'null'
        known_label:
          type:
          - string
          - 'null'
        scores:
          type: array
          items:
            type: string
        sources:
          type: array
          items:
            type: string
          description: The columns that each hold a classifier of their own.
    Content:
      type: object
      description: 'What a document says: `text` or `features`, a `vector`, or both.'
      properties:
        text:
          type:
          - string
          - 'null'
        features:
          type:
          - object
          - 'null'
          description: Weights by feature name, used as given.
          additionalProperties:
            type: number
            format: double
          propertyNames:
            type: string
        vector:
          oneOf:
          - $ref: '#/components/schemas/Vector'
          - type: 'null'
    DeliveryStatus:
      type: string
      enum:
      - pending
      - delivered
      - failed
    Document:
      allOf:
      - $ref: '#/components/schemas/Content'
      - type: object
        properties:
          id:
            oneOf:
            - $ref: '#/components/schemas/DocumentId'
            - type: 'null'
          scores:
            oneOf:
            - $ref: '#/components/schemas/Scores'
            - type: 'null'
          predicted:
            oneOf:
            - $ref: '#/components/schemas/Output'
              description: The black box's label or its whole answer. Beside `scores`, it is the `original_label`.
            - type: 'null'
          confidence:
            type:
            - number
            - 'null'
            format: double
            description: The black box's confidence in `predicted`.
          sources:
            type:
            - object
            - 'null'
            description: The scores or the labels of several black boxes, by name.
            additionalProperties: {}
            propertyNames:
              type: string
          known_label:
            oneOf:
            - $ref: '#/components/schemas/Label'
              description: A label that a person confirmed. It is kept, and it teaches the rest.
            - type: 'null'
      description: 'A document, with the black box''s word on it: `scores`, `predicted`, both, or `sources`. Other fields are ignored.'
    DocumentId:
      oneOf:
      - type: string
      - type: number
        format: double
      description: Unique in its batch, and returned as sent. By default, the document's position from 0.
    ErasedFrom:
      type: object
      required:
      - jobs
      properties:
        jobs:
          type: array
          items:
            type: string
          description: The ids of the jobs that had the document. Each shows when its erasure is done.
    Estimate:
      type: object
      description: The change in the whole batch's accuracy. A gain of 0.05 is five points.
      required:
      - gain
      - low
      - high
      - fixed
      - broken
      - neither
      - changed
      properties:
        gain:
          type: number
          format: double
        low:
          type: number
          format: double
          description: The lower end of a 95% interval.
        high:
          type: number
          format: double
          description: Its upper end.
        fixed:
          type: integer
          format: int64
          description: Answers that agree with the new label.
          minimum: 0
        broken:
          type: integer
          format: int64
          description: Answers that agree with the original label.
          minimum: 0
        neither:
          type: integer
          format: int64
          description: Answers that agree with neither.
          minimum: 0
        changed:
          type: integer
          format: int64
          description: How many documents of the batch have a new label that no person has confirmed.
          minimum: 0
      examples:
      - gain: 0.1
        low: 0.068
        high: 0.116
        fixed: 30
        broken: 5
        neither: 0
        changed: 42
    Event:
      type: object
      description: The body of a webhook.
      required:
      - type
      - timestamp
      - data
      properties:
        type:
          $ref: '#/components/schemas/EventType'
        timestamp:
          type: string
          format: date-time
        data:
          $ref: '#/components/schemas/Job'
          description: The job as it was when it ended.
    EventType:
      type: string
      enum:
      - job.succeeded
      - job.failed
      - job.canceled
    ExplainedResult:
      allOf:
      - $ref: '#/components/schemas/ResultRow'
      - $ref: '#/components/schemas/Explanation'
    Explanation:
      type: object
      description: Why a document has its label.
      required:
      - text
      - rival
      - words
      - marks
      - words_decided
      properties:
        text:
          type:
          - string
          - 'null'
          description: Null for a document that came as `features` or a `vector` alone.
        rival:
          type: string
          description: 'The class that the label won against: the original label if it changed, or else the runner-up.'
        words:
          type: array
          items:
            $ref: '#/components/schemas/WeightedWord'
          description: 'The words that weighed most: for the label if positive, for the rival if negative.'
        marks:
          type: array
          items:
            $ref: '#/components/schemas/Mark'
          description: The stretches of `text` that weighed most, in order. Where terms overlap, their weights are added up.
        words_decided:
          type: boolean
          description: Whether the words weigh as much as the label's lead over the rival. If not, the label would stand without them.
      examples:
      - text: Snapped in a week.
        rival: positive
        words:
        - word: snapped
          weight: 0.21
        marks:
        - start: 0
          end: 7
          weight: 0.21
        words_decided: true
    Failure:
      type: object
      description: Why a job failed.
      required:
      - code
      - detail
      properties:
        code:
          type: string
          description: |-
            `unsolvable`, `encoder_unavailable`, `too_large`, `worker_lost`, `storage_full`, `storage_unavailable`,
            `job_damaged` or `internal`.
        detail:
          type: string
    FeatureWeighting:
      type: string
      description: What is done to the weights of given `features`.
      enum:
      - none
      - tfidf
    File:
      type: string
      format: binary
      description: A document a line or a row.
    FileForm:
      type: object
      required:
      - file
      properties:
        file:
          type: string
          format: binary
          description: Its name gives its format and compression, as in `tickets.csv.gz`.
        request:
          type: string
          description: The fields of a JSON request but for `documents`, as JSON.
          contentMediaType: application/json
      additionalProperties: false
    FitOn:
      type: string
      description: '`mda`, `mda-tr`: which target documents the denoiser is fitted on, beside the source''s.'
      enum:
      - all
      - unlabeled
    Format:
      type: string
      enum:
      - json
      - jsonl
      - csv
      - tsv
      - xlsx
      - parquet
    Found:
      type: object
      required:
      - results
      - total
      - offset
      - previous
      - next
      - classes
      - has_vectors
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/ExplainedResult'
        total:
          type: integer
          description: How many documents match.
          minimum: 0
        offset:
          type: integer
          description: How many of them come before this page.
          minimum: 0
        previous:
          type:
          - string
          - 'null'
          description: The `cursor` of the page before; null on the first.
        next:
          type:
          - string
          - 'null'
          description: The `cursor` of the next page; null on the last.
        classes:
          type: array
          items:
            $ref: '#/components/schemas/ClassCount'
          description: The `total` that each class would give as `label`.
        has_vectors:
          type: boolean
          description: Whether the documents have vectors, and so nearest documents.
    Interval:
      type: object
      description: A share, with a 95% interval.
      required:
      - value
      - low
      - high
      properties:
        value:
          type:
          - number
          - 'null'
          format: double
          description: Null until a document of the sample has been given a class.
        low:
          type: number
          format: double
        high:
          type: number
          format: double
    Job:
      type: object
      required:
      - id
      - status
      - method
      - classes
      - document_count
      - revision
      - answers
      - erasure
      - warnings
      - attempts
      - created_at
      properties:
        id:
          type: string
        status:
          $ref: '#/components/schemas/Status'
        method:
          $ref: '#/components/schemas/Method'
        classes:
          type: array
          items:
            type: string
          description: The batch's, then any that its adapter's earlier jobs or answers have added.
        document_count:
          type: integer
          format: int64
          minimum: 0
        revision:
          type: integer
          format: int64
          description: The revision that the results, the report and `predict` show. Each change to the answers counts one.
          minimum: 0
        answers:
          $ref: '#/components/schemas/JobAnswers'
        parent:
          type:
          - string
          - 'null'
          description: The id of the job that this one is a rerun of.
        adapter:
          type:
          - string
          - 'null'
          description: The name of the adapter that it was sent to.
        erasure:
          $ref: '#/components/schemas/JobErasure'
        progress:
          oneOf:
          - $ref: '#/components/schemas/JobProgress'
            description: Null unless the job is running.
          - type: 'null'
        summary:
          oneOf:
          - $ref: '#/components/schemas/Summary'
            description: Null until the job has succeeded.
          - type: 'null'
        warnings:
          type: array
          items:
            type: string
        error:
          oneOf:
          - $ref: '#/components/schemas/Failure'
            description: Null unless the job has failed.
          - type: 'null'
        metadata:
          description: As it was sent.
        attempts:
          type: integer
          format: int32
          description: How many times a worker has started the job since it was submitted or retried.
          minimum: 0
        webhook:
          oneOf:
          - $ref: '#/components/schemas/Webhook'
            description: Null without a `webhook_url`.
          - type: 'null'
        created_at:
          type: string
          format: date-time
        started_at:
          type:
          - string
          - 'null'
          format: date-time
        finished_at:
          type:
          - string
          - 'null'
          format: date-time
      examples:
      - id: 01a2d689-8bcd-75f0-b4e3-404131cacffa
        status: succeeded
        method: auto
        classes:
        - negative
        - positive
        document_count: 300
        revision: 0
        answers:
          stored: 0
          learned: 0
          learning: false
          error: null
        erasure:
          pending: 0
          erased: 0
          error: null
        progress: null
        summary:
          changed: 42
          changed_share: 0.14
          mean_confidence: 0.81
          score_kind: probability
        warnings: []
        error: null
        metadata:
          customer: acme
        attempts: 1
        webhook: null
        created_at: 2027-01-02T13:14:28.187Z
        started_at: 2027-01-02T13:14:28.187Z
        finished_at: 2027-01-02T13:14:28.236Z
    JobAnswers:
      type: object
      description: A person's answers on the job, known labels included.
      required:
      - stored
      - learned
      - learning
      properties:
        stored:
          type: integer
          format: int64
          minimum: 0
        learned:
          type: integer
          format: int64
          description: How many of them the results include.
          minimum: 0
        learning:
          type: boolean
          description: A change is stored that the results do not show yet.
        error:
          oneOf:
          - $ref: '#/components/schemas/Failure'
            description: Why it could not be learned. The service goes on trying.
          - type: 'null'
    JobAudit:
      allOf:
      - $ref: '#/components/schemas/Audit'
      - type: object
        required:
        - revision
        properties:
          revision:
            type: integer
            format: int64
            description: The revision that was judged, which has every stored answer.
            minimum: 0
    JobErasure:
      type: object
      description: The documents that were asked to be erased from the job.
      required:
      - pending
      - erased
      properties:
        pending:
          type: integer
          format: int64
          description: How many some file or model may still hold.
          minimum: 0
        erased:
          type: integer
          format: int64
          description: How many the job has lost.
          minimum: 0
        error:
          oneOf:
          - $ref: '#/components/schemas/Failure'
            description: Why the erasure is held up. The service goes on trying.
          - type: 'null'
    JobOrReading:
      oneOf:
      - $ref: '#/components/schemas/Job'
      - $ref: '#/components/schemas/Reading'
    JobPage:
      type: object
      description: Jobs, the newest first.
      required:
      - jobs
      properties:
        jobs:
          type: array
          items:
            $ref: '#/components/schemas/Job'
        next:
          type:
          - string
          - 'null'
          description: The cursor of the next page; null on the last.
    JobProgress:
      type: object
      required:
      - step
      - fraction
      properties:
        step:
          type: string
        fraction:
          type: number
          format: float
          description: The share of the work that is done.
          maximum: 1
          minimum: 0
    JobRequest:
      type: object
      required:
      - documents
      properties:
        documents:
          type: array
          items:
            $ref: '#/components/schemas/Document'
          description: The documents to label.
          minItems: 1
        classes:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/Label'
          description: The classes, in the order of the scores. Needed when scores are bare arrays.
        method:
          oneOf:
          - $ref: '#/components/schemas/Method'
          - type: 'null'
        options:
          oneOf:
          - $ref: '#/components/schemas/Options'
          - type: 'null'
        source_documents:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/SourceDocument'
          description: Labelled documents of another domain. With them, `documents` need no scores.
        unlabeled_documents:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/Content'
          description: More documents of the target domain, which join the fit on `source_documents` and get no label.
        adapter:
          type:
          - string
          - 'null'
          description: The adapter that the job learns from and adds to. Its first use makes it.
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
        metadata:
          type:
          - object
          - 'null'
          description: Anything of yours. It comes back on the job and in its webhook.
          additionalProperties: {}
          propertyNames:
            type: string
        webhook_url:
          type:
          - string
          - 'null'
          description: A public address that is told when the job ends.
      additionalProperties: false
      examples:
      - classes:
        - negative
        - positive
        documents:
        - id: r-1
          text: Snapped in a week.
          scores:
          - 0.45
          - 0.55
        - id: r-2
          text: Sharp and well balanced.
          scores:
          - 0.2
          - 0.8
        metadata:
          customer: acme
    KeptUpload:
      type: object
      description: A file that is kept, and not yet read.
      required:
      - id
      - bytes
      - format
      - expires_at
      properties:
        id:
          type: string
          description: The value for `upload` in `POST /v1/jobs`.
        bytes:
          type: integer
          format: int64
          description: The file's length as it was sent.
          minimum: 0
        format:
          $ref: '#/components/schemas/Format'
        expires_at:
          type: string
          format: date-time
          description: When it is erased.
    Label:
      oneOf:
      - type: string
      - type: number
        format: double
      - type: boolean
      description: A name. A number or a boolean counts as its text.
    Mark:
      type: object
      description: A stretch of the text, counted in Unicode code points.
      required:
      - start
      - end
      - weight
      properties:
        start:
          type: integer
          minimum: 0
        end:
          type: integer
          description: The first code point after it.
          minimum: 0
        weight:
          type: number
          format: float
          description: For the label if positive, for the rival if negative.
    Method:
      type: string
      enum:
      - auto
      - tpa
      - mda
      - mda-tr
    Move:
      type: object
      description: The documents that went from one class to another.
      required:
      - from
      - to
      - count
      - words
      properties:
        from:
          type: string
        to:
          type: string
        count:
          type: integer
          format: int64
          minimum: 0
        words:
          type: array
          items:
            $ref: '#/components/schemas/WeightedWord'
          description: |-
            The words in those documents that pulled most toward `to`, each discounted by how common it is in the documents
            that stayed. They come from up to 100 that no person confirmed.
    Moves:
      type: object
      required:
      - moves
      properties:
        moves:
          type: array
          items:
            $ref: '#/components/schemas/Move'
    Nearest:
      type: object
      required:
      - results
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/ExplainedResult'
    NewAnswers:
      type: object
      required:
      - answers
      properties:
        answers:
          type: array
          items:
            $ref: '#/components/schemas/Answer'
        new_classes:
          type: array
          items:
            type: string
          description: Labels to take as new classes. Such a class goes when its last answer does.
      additionalProperties: false
    NonAnswer:
      type: object
      description: Something that the classifier gave in place of a class.
      required:
      - id
      - answer
      properties:
        id:
          description: The first document that has it.
        answer:
          type: string
          description: Its first words, which may quote the document.
    Options:
      type: object
      properties:
        noise:
          type:
          - number
          - 'null'
          format: double
          description: The probability that the denoiser drops a feature.
          default: null
          exclusiveMaximum: 1
          exclusiveMinimum: 0
        ridge:
          type:
          - number
          - 'null'
          format: double
          description: The denoiser's ridge penalty.
          default: null
          minimum: 0
        ngrams:
          type:
          - integer
          - 'null'
          format: int32
          description: 1 for single words, 2 for pairs of neighbouring words as well.
          default: null
          maximum: 2
          minimum: 1
        min_df:
          type:
          - integer
          - 'null'
          format: int32
          description: A term is used if at least this many documents have it.
          default: null
          minimum: 1
        max_features:
          type:
          - integer
          - 'null'
          format: int32
          description: At most this many terms are used, the most widespread first.
          default: null
          minimum: 1
        stop_words:
          oneOf:
          - $ref: '#/components/schemas/StopWords'
          - type: 'null'
          default: null
        weighting:
          oneOf:
          - $ref: '#/components/schemas/FeatureWeighting'
          - type: 'null'
          default: null
        score_kind:
          oneOf:
          - $ref: '#/components/schemas/ScoreKind'
          - type: 'null'
          default: null
        min_change_confidence:
          type:
          - number
          - 'null'
          format: double
          description: The original label stands unless the new one has at least this confidence.
          default: null
          maximum: 1
          minimum: 0
        protected_classes:
          type:
          - array
          - 'null'
          items:
            type: string
          description: No document is moved out of these classes.
          default: null
        class_priors:
          type:
          - object
          - 'null'
          description: '`auto`: the share of each class in the batch, where it is known.'
          default: null
          additionalProperties:
            type: number
            format: double
          propertyNames:
            type: string
        encoder:
          type:
          - string
          - 'null'
          description: '`auto`: the configured sentence encoder that turns each text into a vector.'
          default: null
        vocabulary:
          type:
          - array
          - 'null'
          items:
            type: string
          description: '`tpa`: use only these terms, such as those that the black box was trained on.'
          default: null
        layers:
          type:
          - integer
          - 'null'
          format: int32
          description: '`mda`, `mda-tr`: how many denoisers are stacked.'
          default: null
          maximum: 5
          minimum: 1
        fit_on:
          oneOf:
          - $ref: '#/components/schemas/FitOn'
          - type: 'null'
          default: null
        regularizer:
          oneOf:
          - $ref: '#/components/schemas/Regularizer'
          - type: 'null'
          default: null
        alpha:
          type:
          - number
          - 'null'
          format: double
          description: '`mda-tr`: the ridge penalty of the domain classifier; cross-validated if left out.'
          default: null
          exclusiveMinimum: 0
        lambda:
          type:
          - number
          - 'null'
          format: double
          description: '`mda-tr`: the weight of the domain term; cross-validated if left out.'
          default: null
          minimum: 0
      additionalProperties: false
    Output:
      oneOf:
      - type: string
      - type: boolean
      - $ref: '#/components/schemas/Scores'
    PredictRequest:
      type: object
      required:
      - documents
      properties:
        documents:
          type: array
          items:
            $ref: '#/components/schemas/Document'
          minItems: 1
      additionalProperties: false
      examples:
      - documents:
        - id: r-3
          text: Rusted after one wash.
          scores:
          - 0.48
          - 0.52
    Predictions:
      type: object
      required:
      - results
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/ResultRow'
    Preview:
      type: object
      description: The beginning of a file, as far as it could be read.
      required:
      - columns
      - rows
      - sheets
      properties:
        columns:
          $ref: '#/components/schemas/Columns'
        rows:
          type: array
          items:
            type: array
            items:
              type: string
          description: The first ten rows, with a text of at most 200 characters for each of `columns.found`.
        header_row:
          type:
          - integer
          - 'null'
          format: int32
          description: The header's row, counted from 1; null for JSON and Parquet.
          minimum: 0
        sheet:
          type:
          - string
          - 'null'
          description: The sheet that was read; null unless the file is a workbook.
        sheets:
          type: array
          items:
            type: string
          description: All of a workbook's sheets.
    Problem:
      type: object
      description: An error, as RFC 9457 describes it.
      required:
      - title
      - status
      - code
      - detail
      properties:
        title:
          type: string
          description: The name of the HTTP status.
        status:
          type: integer
          format: int32
          minimum: 0
        code:
          type: string
          description: A stable name for the error, for programs to match on.
        detail:
          type: string
          description: What is wrong, where, and what to do.
        columns:
          type: array
          items:
            type: string
          description: A table's header, when the error is about its columns.
        preview:
          $ref: '#/components/schemas/Preview'
          description: 'With `validate_only`: the file''s beginning, as far as it could be read.'
      examples:
      - title: Not Found
        status: 404
        code: job_not_found
        detail: there is no such job; it may have been deleted
    Question:
      type: object
      description: A document, and the classes to choose its label from.
      required:
      - id
      - text
      - choices
      properties:
        id:
          description: The document's id, a string or a number.
        text:
          type:
          - string
          - 'null'
          description: Null for a document that came as `features` or a `vector` alone.
        choices:
          type: array
          items:
            type: string
      examples:
      - id: r-1
        text: Snapped in a week.
        choices:
        - negative
        - positive
    Questions:
      type: object
      required:
      - documents
      properties:
        documents:
          type: array
          items:
            $ref: '#/components/schemas/Question'
    Reading:
      type: object
      description: How a batch was read.
      required:
      - format
      - method
      - document_count
      - classes
      - unanswered
      - guesses
      - warnings
      - preview
      properties:
        format:
          $ref: '#/components/schemas/Format'
        method:
          $ref: '#/components/schemas/Method'
        document_count:
          type: integer
          minimum: 0
        classes:
          type: array
          items:
            type: string
        score_kind:
          oneOf:
          - $ref: '#/components/schemas/ScoreKind'
            description: As stated or inferred. Null if there were no scores, or if the black boxes differ in it.
          - type: 'null'
        columns:
          oneOf:
          - $ref: '#/components/schemas/Columns'
            description: Null unless the batch was a table.
          - type: 'null'
        unanswered:
          type: integer
          description: How many documents the classifier gave no answer for.
          minimum: 0
        guesses:
          type: array
          items:
            type: string
          description: What was guessed, and the parameter that overrides each guess.
        warnings:
          type: array
          items:
            type: string
        preview:
          $ref: '#/components/schemas/Preview'
    Regularizer:
      type: string
      description: '`mda-tr`: where the domain term pulls the reconstructions.'
      enum:
      - target
      - invariant
      - penalize-source
    Report:
      type: object
      required:
      - classes
      - transitions
      - steps
      - review
      - expanded_words
      properties:
        classes:
          type: array
          items:
            $ref: '#/components/schemas/ClassReport'
        transitions:
          type: array
          items:
            $ref: '#/components/schemas/Transition'
          description: The moves between classes, the most common first.
        steps:
          type: array
          items:
            $ref: '#/components/schemas/Step'
        review:
          type: array
          items:
            $ref: '#/components/schemas/ReviewEntry'
          description: The documents whose labels are most likely wrong, the most doubtful first.
        expanded_words:
          type: array
          items:
            $ref: '#/components/schemas/WeightedWord'
          description: '`mda-tr`: the words whose expansion mass grew most over plain `mda`, which are the target domain''s own.'
        expansion_mass:
          type: array
          items:
            $ref: '#/components/schemas/TermMass'
          description: '`mda`, `mda-tr`: the expansion mass of a sample of the terms, from the most widespread to the rarest.'
        non_answers:
          type: array
          items:
            $ref: '#/components/schemas/NonAnswer'
          description: A few of the things that the classifier gave in place of a class.
    RerunRequest:
      type: object
      description: Each field but `answers` and `new_classes` may be a parameter of the query instead, and so may each option.
      properties:
        answers:
          type: array
          items:
            $ref: '#/components/schemas/Answer'
          description: More answers, for the new job alone.
        new_classes:
          type: array
          items:
            type: string
          description: Labels to take as new classes.
        method:
          oneOf:
          - $ref: '#/components/schemas/Method'
          - type: 'null'
        options:
          oneOf:
          - $ref: '#/components/schemas/Options'
            description: They replace the job's one by one; null restores a default.
          - type: 'null'
        metadata:
          type:
          - object
          - 'null'
          description: Left out, it is the job's.
        webhook_url:
          type:
          - string
          - 'null'
          description: Left out, the new job has none.
      additionalProperties: false
    ResultPage:
      type: object
      required:
      - results
      - next
      - revision
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/ResultRow'
        next:
          type:
          - string
          - 'null'
          description: The `cursor` of the next page; null on the last.
        revision:
          type: integer
          format: int64
          minimum: 0
    ResultRow:
      type: object
      description: One document's result.
      required:
      - id
      - label
      - confidence
      - scores
      - original_label
      - changed
      - confirmed
      properties:
        id:
          description: The document's id as it was sent, a string or a number; or its position from 0.
        label:
          type: string
        confidence:
          type: number
          format: double
          description: The probability of `label`.
        scores:
          type: object
          description: Class to probability. They sum to 1, unless `top` leaves some out.
          additionalProperties:
            type: number
            format: double
          propertyNames:
            type: string
        original_label:
          type:
          - string
          - 'null'
          description: The black box's label; null if the documents came without one.
        changed:
          type: boolean
        confirmed:
          type: boolean
          description: A person gave the label, to this document or to a copy of it.
      examples:
      - id: r-1
        label: negative
        confidence: 0.83
        scores:
          negative: 0.83
          positive: 0.17
        original_label: positive
        changed: true
        confirmed: false
    ReviewEntry:
      type: object
      required:
      - id
      - label
      - confidence
      properties:
        id:
          description: The document's id, a string or a number.
        label:
          type: string
        original_label:
          type:
          - string
          - 'null'
        confidence:
          type: number
          format: float
    ScoreKind:
      type: string
      description: What the numbers in `scores` are.
      enum:
      - probability
      - log_probability
      - logit
      - polarity
      - independent
    Scores:
      oneOf:
      - type: array
        items: {}
      - type: object
        additionalProperties: {}
        propertyNames:
          type: string
      - type: number
        format: double
      description: |-
        A classifier's output as it came: an array in the order of `classes`, an object of class to score, one number for
        two classes, or the form of a vendor such as Hugging Face, OpenAI, Comprehend, Azure, Google, Rasa or Cohere.
    SourceDocument:
      allOf:
      - $ref: '#/components/schemas/Content'
      - type: object
        required:
        - label
        properties:
          label:
            $ref: '#/components/schemas/Label'
          domain:
            oneOf:
            - $ref: '#/components/schemas/Label'
              description: Where the document comes from, if there are several domains.
            - type: 'null'
    Status:
      type: string
      enum:
      - queued
      - running
      - succeeded
      - failed
      - canceled
    Step:
      type: object
      description: A step of the method, and why it was taken or declined.
      required:
      - name
      - taken
      - reason
      properties:
        name:
          type: string
        taken:
          type: boolean
        reason:
          type: string
    StopWords:
      oneOf:
      - type: boolean
      - type: string
      - type: array
        items:
          type: string
      description: 'Words to leave out: `true` to find them from the batch, `false` for none, a language such as `"de"`, or a list.'
    Summary:
      type: object
      description: A finished job in a few numbers.
      required:
      - changed
      - changed_share
      - mean_confidence
      properties:
        changed:
          type: integer
          format: int64
          description: How many documents have a new label.
          minimum: 0
        changed_share:
          type: number
          format: double
          description: '`changed`, as a share of the batch.'
        mean_confidence:
          type: number
          format: double
        score_kind:
          oneOf:
          - $ref: '#/components/schemas/ScoreKind'
            description: How the scores were read, whether stated or inferred.
          - type: 'null'
        unanswered:
          type: integer
          format: int64
          description: How many documents the classifier gave no answer for. Their `original_label` is null.
          minimum: 0
        guesses:
          type: array
          items:
            type: string
          description: What was guessed in reading the batch, and the parameter that overrides each guess.
        encoder:
          type:
          - string
          - 'null'
          description: The sentence encoder that read the texts. Null if there was none.
    TermMass:
      type: object
      description: How much the denoiser writes one term into documents.
      required:
      - word
      - documents
      - mass
      properties:
        word:
          type: string
        documents:
          type: integer
          format: int32
          description: How many of the denoiser's documents have it.
          minimum: 0
        mass:
          type: number
          format: float
          description: The total weight with which all terms are mapped to it.
    Threshold:
      type: object
      description: Unconfirmed labels with at least this `confidence` reach the precision, with 95% certainty.
      required:
      - confidence
      - share
      properties:
        confidence:
          type: number
          format: double
        share:
          type: number
          format: double
          description: The share of the unconfirmed documents that have it.
    Transition:
      type: object
      required:
      - from
      - to
      - count
      properties:
        from:
          type: string
        to:
          type: string
        count:
          type: integer
          format: int64
          minimum: 0
    UploadForm:
      type: object
      required:
      - file
      properties:
        file:
          type: string
          format: binary
      additionalProperties: false
    Vector:
      oneOf:
      - type: array
        items:
          type: number
          format: float
      - type: string
      description: 'An embedding: numbers, or little-endian float32 in base64.'
    Webhook:
      type: object
      description: The delivery of the webhook that announces the job's end.
      required:
      - url
      - status
      - attempts
      properties:
        url:
          type: string
        status:
          $ref: '#/components/schemas/DeliveryStatus'
        attempts:
          type: integer
          format: int32
          minimum: 0
        last_error:
          type:
          - string
          - 'null'
        next_attempt_at:
          type:
          - string
          - 'null'
          format: date-time
    WeightedWord:
      type: object
      required:
      - word
      - weight
      properties:
        word:
          type: string
          description: A word, a pair of words, or the name of a given feature.
        weight:
          type: number
          format: float
          description: Comparable within one list.
  responses:
    Unreadable:
      description: A parameter or the body cannot be read.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    Unauthorized:
      description: The key is missing, unknown or revoked.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    Forbidden:
      description: There is no key, and the request names another host or comes from another site's page.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    Busy:
      description: The service has no memory free for the request; try again.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    Internal:
      description: The service failed.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    Unavailable:
      description: The store does not answer; try again.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    NoSuchJob:
      description: There is no such job, or it is another tenant's.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    NoSuchAdapter:
      description: The tenant has no adapter of this name.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    TooSlow:
      description: The body arrived too slowly.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    TooLarge:
      description: The request is past a limit, which the problem names.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    Unsupported:
      description: The body's format or compression is not supported.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
  securitySchemes:
    key:
      type: http
      scheme: bearer
      description: From `relabel keys create`. Until a key is made, a service on loopback needs none.
tags:
- name: Jobs
  description: Submit a batch and follow it.
- name: Results
  description: What a job that succeeded gives.
- name: Answers
  description: Ask a person a few questions, learn from the answers, and prove the accuracy.
- name: Adapters
  description: One address that keeps learning from each day's batch.
- name: Spot check
  description: Measure the gain from a few dozen answers, which are not stored.
- name: Operations
  description: For orchestrators and monitors. These need no key.
webhooks:
  jobEnded:
    post:
      summary: A job has ended
      description: Sent to the job's `webhook_url` at least once, and signed as Standard Webhooks describes.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Event'
      responses:
        2XX:
          description: It was received. After any other answer it is sent again later.
